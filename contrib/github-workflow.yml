# Copy to .github/workflows/ci.yml. The container is privileged because the sandbox makes namespaces and mounts.
name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      options: --privileged --volume /mnt/steward-cache:/var/cache/steward
    steps:
      - name: Install git
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - name: Lint and test
        run: |
          chown -R root: .
          .ci/run
