# Runs the testsets in shards, joins their reports, and compares the benchmarks with the base branch's.
#
# The testsets run on QEMU, and for their cycles on RTL cores. Repository variables turn the other platforms on or off.
#   SKIP_VERILATOR              any text, to leave out the RTL cores
#   GVSOC_RUNNER, GVSOC_IMAGE   the label of a runner, or a container image, that has gvsoc and Rust
#   BOARD_RUNNER                the label of a runner that reaches the board
name: crosscheck

on:
  push:
    branches: [main, master]
  pull_request:

permissions:
  contents: read

env:
  # Where crosscheck comes from: a git URL, or `xtask` for this repository's `cargo xtask`. Pull requests from forks
  # get no repository variables, so a URL is best written here.
  SOURCE: xtask

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      qemu: ${{ steps.matrix.outputs.qemu }}
      verilator: ${{ steps.matrix.outputs.verilator }}
      gvsoc: ${{ steps.matrix.outputs.gvsoc }}
      board: ${{ steps.matrix.outputs.board }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/crosscheck
        with:
          source: ${{ env.SOURCE }}
      - id: matrix
        run: |
          qemu=$(crosscheck ci-matrix --platform qemu --shards 3)
          verilator=$(crosscheck ci-matrix --platform verilator --shards 3)
          gvsoc=$(crosscheck ci-matrix --platform gvsoc --shards 3)
          board=$(crosscheck ci-matrix --platform board --shards 1)
          printf 'qemu=%s\nverilator=%s\ngvsoc=%s\nboard=%s\n' "$qemu" "$verilator" "$gvsoc" "$board" >>"$GITHUB_OUTPUT"

  qemu:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.qemu) }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/crosscheck
        with:
          source: ${{ env.SOURCE }}
          test: true
          platform: ${{ matrix.platform }}
          shard: ${{ matrix.shard }}/${{ matrix.shards }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.platform }}-${{ matrix.shard }}
          path: target/crosscheck/${{ matrix.platform }}
          overwrite: true

  verilator:
    needs: plan
    if: vars.SKIP_VERILATOR == ''
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.verilator) }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/crosscheck
        with:
          source: ${{ env.SOURCE }}
          test: true
          platform: ${{ matrix.platform }}
          shard: ${{ matrix.shard }}/${{ matrix.shards }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.platform }}-${{ matrix.shard }}
          path: target/crosscheck/${{ matrix.platform }}
          overwrite: true

  gvsoc:
    needs: plan
    if: vars.GVSOC_RUNNER != '' || vars.GVSOC_IMAGE != ''
    runs-on: ${{ vars.GVSOC_RUNNER || 'ubuntu-latest' }}
    container: ${{ vars.GVSOC_IMAGE }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.gvsoc) }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/crosscheck
        with:
          source: ${{ env.SOURCE }}
          test: true
          platform: ${{ matrix.platform }}
          shard: ${{ matrix.shard }}/${{ matrix.shards }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.platform }}-${{ matrix.shard }}
          path: target/crosscheck/${{ matrix.platform }}
          overwrite: true

  board:
    needs: plan
    if: vars.BOARD_RUNNER != ''
    runs-on: ${{ vars.BOARD_RUNNER }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.board) }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/crosscheck
        with:
          source: ${{ env.SOURCE }}
          test: true
          platform: ${{ matrix.platform }}
          shard: ${{ matrix.shard }}/${{ matrix.shards }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.platform }}-${{ matrix.shard }}
          path: target/crosscheck/${{ matrix.platform }}
          overwrite: true

  report:
    needs: [plan, qemu, verilator, gvsoc, board]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/crosscheck
        with:
          source: ${{ env.SOURCE }}
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - name: Fetch the base branch's benchmarks
        uses: actions/cache/restore@v5
        with:
          path: baseline
          key: benchmarks-${{ github.event.pull_request.base.sha || github.event.before }}
          restore-keys: benchmarks-
      - name: Merge and compare
        run: |
          status=0
          mkdir -p baseline
          # download-artifact makes no folder for an artifact that is the only match.
          if [ -f shards/report.json ]; then
            only=$(head -c 200 shards/report.json | sed -n 's/.*"platform":"\([^"]*\)".*/\1/p')
            mv shards only-shard && mkdir shards && mv only-shard "shards/shard-$only-1"
          fi
          for platform in qemu verilator gvsoc board; do
            if [ $platform != qemu ] && ! compgen -G "shards/shard-$platform-*" >/dev/null; then
              echo "$platform did not run." >>"$GITHUB_STEP_SUMMARY"
              continue
            fi
            out=reports/$platform old=baseline/$platform
            crosscheck merge shards/shard-$platform-* --out $out || status=1
            [ -f $out/bench.csv ] || continue
            printf '## %s\n\n' $platform >>"$GITHUB_STEP_SUMMARY"
            if [ -f $old/bench.csv ]; then
              crosscheck report $out --baseline $old
              # Add --fail-above PERCENT or --fail-above-size PERCENT to fail on a regression. 4 means that no rows paired.
              crosscheck bench compare $old $out --format markdown >comparison.md || [ $? = 4 ] || status=1
              # A job's summary holds 1 MiB.
              head -c 240000 comparison.md >>"$GITHUB_STEP_SUMMARY"
            else
              crosscheck report $out
              echo "The base branch has no benchmarks yet." >>"$GITHUB_STEP_SUMMARY"
            fi
            echo >>"$GITHUB_STEP_SUMMARY"
            mkdir -p $old && cp $out/bench.csv $out/footprint.csv $out/worst.csv $old
          done
          exit $status
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: reports
          overwrite: true
      - name: Keep the benchmarks for pull requests
        if: github.event_name == 'push'
        uses: actions/cache/save@v5
        with:
          path: baseline
          key: benchmarks-${{ github.sha }}
