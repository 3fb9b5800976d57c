# Runs until the test creates /tmp/finish in it.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: migrate
        image: BUSYBOX_IMAGE
        command: [sh, -c, "until [ -e /tmp/finish ]; do sleep 2; done; sleep 2"]
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
