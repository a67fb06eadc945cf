# Alerts on the metrics of "steward status --prometheus". docs/operations.md says how to collect them.
groups:
  - name: steward
    rules:
      - alert: StewardUnhealthy
        expr: steward_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'steward on {{ $labels.cluster }} is unhealthy. "steward status" on {{ $labels.instance }} says what to do.'

      - alert: StewardNotActive
        expr: max by (cluster) (steward_agent_active) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No agent is active on {{ $labels.cluster }}, so new users cannot submit jobs."

      - alert: StewardAgentRestarts
        expr: increase(steward_agent_starts_total[30m]) > 5
        labels:
          severity: warning
        annotations:
          summary: "The agent on {{ $labels.cluster }} keeps ending. slurmctld's log has the cause."
