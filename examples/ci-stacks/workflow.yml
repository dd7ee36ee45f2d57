name: Infrastructure

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write
  pull-requests: write

# One apply at a time, and never a cancelled one.
concurrency:
  group: infrastructure-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: false

env:
  TF_IN_AUTOMATION: "1"
  TF_INPUT: "0"
  TF_VAR_state_bucket: ${{ vars.STATE_BUCKET }}

jobs:
  infrastructure:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
        working-directory: infrastructure
    steps:
      # A pull request is checked out as a merge, whose first parent is the branch that it goes into.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      # A branch or a tag can move between the review of a plan and its apply. A commit cannot.
      - name: Install cairn
        env:
          CAIRN_REPOSITORY: ${{ vars.CAIRN_REPOSITORY }}
          CAIRN_COMMIT: ${{ vars.CAIRN_COMMIT }}
        run: |
          if [[ ! $CAIRN_COMMIT =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Set the variable CAIRN_COMMIT to the full hash of a commit of cairn."
            exit 1
          fi
          git init --quiet "$RUNNER_TEMP/cairn"
          cd "$RUNNER_TEMP/cairn"
          git fetch --depth 1 "$CAIRN_REPOSITORY" "$CAIRN_COMMIT"
          git checkout --quiet "$CAIRN_COMMIT"
          npm run build
          npm install -g .

      # Only a merge gets a role that can write.
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          aws-region: us-east-1
          role-to-assume: ${{ github.event_name == 'push' && vars.APPLY_ROLE || vars.PLAN_ROLE }}

      - name: Check
        run: |
          cairn fmt -check -recursive
          cairn init -all
          cairn validate -all -format=github

      # A plan in which a stack fails is saved too, and is reported before the step fails.
      - name: Plan
        if: github.event_name == 'pull_request'
        run: |
          cairn plan -all -changed=HEAD^1 -lock=false -concise -out=changes.plan || status=$?
          if [ -f changes.plan ]; then
            cairn show -format=markdown changes.plan | tee plan.md >>"$GITHUB_STEP_SUMMARY"
          fi
          exit "${status:-0}"

      - name: Comment
        if: ${{ !cancelled() && hashFiles('infrastructure/plan.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none

      # All the stacks, so that what an earlier merge failed to apply is not left behind.
      - name: Apply
        if: github.event_name == 'push'
        run: cairn apply -all -auto-approve -concise -lock-timeout=10m
