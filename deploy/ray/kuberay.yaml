# For KubeRay 1.6 or later, which makes the token and gives it to every Ray container.
# Build deploy/ray/Dockerfile, push it, and put its name in place of webassay-ray. Then:
#   kubectl apply --filename deploy/ray/kuberay.yaml
#   kubectl exec -it HEAD_POD -- webassay run miniwob --ray auto --agent URL
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: webassay
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      spec:
        containers:
          - name: head
            image: webassay-ray
            resources:
              limits: {cpu: "2", memory: 4Gi}
            volumeMounts:
              - {name: results, mountPath: /results}
        # Use a persistent volume claim for runs that must outlast the pod.
        volumes:
          - {name: results, emptyDir: {}}
  workerGroupSpecs:
    - groupName: browsers
      replicas: 4
      minReplicas: 1
      maxReplicas: 64
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: node
              image: webassay-ray
              resources:
                limits: {cpu: "4", memory: 8Gi}
