apiVersion: 1
providers:
  - {name: groundwatch, type: file, options: {path: /etc/grafana/dashboards}}
