# GPU workers for one study, on a PostgreSQL that the cluster can reach. See docs/compose.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: lrsearch
spec:
  # The number of GPUs. Pods share one budget, and each exits when the whole study is done.
  parallelism: 4
  backoffLimit: 12
  podFailurePolicy:
    rules:
      # A preempted or evicted pod is replaced without counting as a failure.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: registry.example.com/lrsearch:gpu
          command: [lrsearch, run, quick, --device, cuda]
          env:
            - name: LRSEARCH_STORAGE
              valueFrom:
                secretKeyRef:
                  name: lrsearch
                  key: storage
          resources:
            requests:
              cpu: "1"
              memory: 4Gi
            limits:
              nvidia.com/gpu: "1"
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: shared-memory
              mountPath: /dev/shm
      volumes:
        # A DataLoader's processes hand batches over in /dev/shm, which is 64 MB by default.
        - name: shared-memory
          emptyDir:
            medium: Memory
            sizeLimit: 2Gi
