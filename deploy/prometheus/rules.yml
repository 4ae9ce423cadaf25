groups:
  - name: groundwatch
    rules:
      - alert: ZoneBlind
        expr: max by (zone) (groundwatch_zone_blind) == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Zone {{ $labels.zone }} is blind: none of its sensors is usable."}
      - alert: NothingScored
        expr: (sum(rate(groundwatch_scored_windows_total{mode!="blind"}[2m])) or vector(0)) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "No window is being scored, so nobody would be detected."}
      - alert: ConsoleDown
        expr: absent(groundwatch_zone_blind)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "No console service runs, so no alert is sent and no sensor's health is watched."}
      - alert: ScoringBehind
        expr: max(groundwatch_backlog_age_seconds) > 10
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Windows wait over 10 s for a scorer. Check Triton, or add scorers."}
      - alert: SourceUnhealthy
        expr: min by (source) (groundwatch_source_healthy) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.source }} has a fault. The console says which."}
      - alert: ReplicaDown
        expr: up{job="groundwatch"} == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: DataLost
        expr: >
          sum(increase(groundwatch_mistimed_windows_total{outcome="dropped"}[10m])) > 0
          or sum(increase(groundwatch_lost_windows_total[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Some windows were never scored."}
      - alert: ModelNotServed
        expr: >
          max(groundwatch_model_version) != min(groundwatch_model_version)
          or sum(increase(groundwatch_refused_models_total[30m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Not every scorer runs the wanted model version."}
      - alert: AlertsUndelivered
        expr: sum by (receiver) (rate(groundwatch_alerts_total{outcome!="delivered"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Sending to the {{ $labels.receiver }} receiver keeps failing."}
