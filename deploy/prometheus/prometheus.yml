global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yml]
scrape_configs:
  - job_name: groundwatch
    dns_sd_configs:
      - {names: [seismic, flow, fusion, adaptation, console], type: A, port: 9464}
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: service}
