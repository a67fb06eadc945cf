# promtool test rules steward-alerts.test.yml
rule_files: [steward-alerts.yml]

tests:
  # The primary's agent goes away after 10 minutes, while the backup's stands by.
  - input_series:
      - {series: 'steward_healthy{cluster="c1",instance="head"}', values: 1x9 0x20}
      - {series: 'steward_agent_active{cluster="c1",instance="head"}', values: 1x9 0x20}
      - {series: 'steward_healthy{cluster="c1",instance="backup"}', values: 1x30}
      - {series: 'steward_agent_active{cluster="c1",instance="backup"}', values: 0x30}
    interval: 1m
    alert_rule_test:
      - {eval_time: 12m, alertname: StewardUnhealthy}
      - {eval_time: 12m, alertname: StewardNotActive}
      - eval_time: 16m
        alertname: StewardUnhealthy
        exp_alerts:
          - exp_labels: {severity: warning, cluster: c1, instance: head}
            exp_annotations:
              summary: 'steward on c1 is unhealthy. "steward status" on head says what to do.'
      - eval_time: 16m
        alertname: StewardNotActive
        exp_alerts:
          - exp_labels: {severity: critical, cluster: c1}
            exp_annotations:
              summary: "No agent is active on c1, so new users cannot submit jobs."

  - input_series:
      - {series: 'steward_agent_starts_total{cluster="c1"}', values: 1x9 2+1x20}
    interval: 1m
    alert_rule_test:
      - {eval_time: 11m, alertname: StewardAgentRestarts}
      - eval_time: 20m
        alertname: StewardAgentRestarts
        exp_alerts:
          - exp_labels: {severity: warning, cluster: c1}
            exp_annotations:
              summary: "The agent on c1 keeps ending. slurmctld's log has the cause."
