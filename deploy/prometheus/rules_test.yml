rule_files: [rules.yml]
tests:
  - name: a healthy site is quiet
    interval: 1m
    input_series:
      - {series: 'groundwatch_zone_blind{zone="gate"}', values: 0+0x20}
      - {series: 'groundwatch_source_healthy{source="cam"}', values: 1x20}
      - {series: 'groundwatch_scored_windows_total{mode="fused"}', values: 0+120x20}
      - {series: groundwatch_backlog_age_seconds, values: 0.1x20}
      - {series: 'groundwatch_model_version{instance="a"}', values: 1x5 2x15}
      - {series: 'groundwatch_model_version{instance="b"}', values: 1x6 2x14}
      - {series: 'up{job="groundwatch"}', values: 1x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[15m])', eval_time: 20m, exp_samples: []}

  - name: a blind zone, whichever replica says so
    interval: 1m
    input_series:
      - {series: 'groundwatch_zone_blind{zone="gate", instance="a"}', values: 0 0 1x10}
      - {series: 'groundwatch_zone_blind{zone="gate", instance="b"}', values: 0 0 1x10}
      - {series: 'groundwatch_zone_blind{zone="yard", instance="a"}', values: 0+0x12}
    alert_rule_test:
      - {alertname: ZoneBlind, eval_time: 2m}
      - alertname: ZoneBlind
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, zone: gate}
            exp_annotations: {summary: "Zone gate is blind: none of its sensors is usable."}

  - name: a system that has vanished
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="NothingScored"}', value: 1}
          - {labels: '{alertname="ConsoleDown"}', value: 1}

  - name: all that can go wrong while it runs
    interval: 1m
    input_series:
      - {series: 'groundwatch_zone_blind{zone="gate"}', values: 0+0x20}
      - {series: 'groundwatch_scored_windows_total{mode="fused"}', values: 50x20}
      - {series: 'groundwatch_scored_windows_total{mode="blind"}', values: 0+120x20}
      - {series: groundwatch_backlog_age_seconds, values: 0+60x20}
      - {series: 'groundwatch_source_healthy{source="cam"}', values: 0+0x20}
      - {series: 'up{job="groundwatch"}', values: 0+0x20}
      - {series: groundwatch_lost_windows_total, values: 0+0x12 7x8}
      - {series: 'groundwatch_model_version{instance="a"}', values: 1x20}
      - {series: 'groundwatch_model_version{instance="b"}', values: 2x20}
      - {series: 'groundwatch_alerts_total{receiver="mqtt", outcome="failed"}', values: 0+4x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="NothingScored"}', value: 1}
          - {labels: '{alertname="ScoringBehind"}', value: 1}
          - {labels: '{alertname="SourceUnhealthy"}', value: 1}
          - {labels: '{alertname="ReplicaDown"}', value: 1}
          - {labels: '{alertname="DataLost"}', value: 1}
          - {labels: '{alertname="ModelNotServed"}', value: 1}
          - {labels: '{alertname="AlertsUndelivered"}', value: 1}
