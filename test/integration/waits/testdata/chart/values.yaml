workloadWaits: ""
templateWaits: ""
