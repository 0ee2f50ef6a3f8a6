apiVersion: apps/v1
kind: Deployment
metadata: {name: aws-load-balancer-controller, namespace: kube-system}
spec:
  selector: {matchLabels: {app: lbc}}
  template:
    metadata: {labels: {app: lbc}}
    spec:
      serviceAccountName: aws-load-balancer-controller
      containers:
        - name: controller
          image: ${IMAGE}
          args: ["--cluster-name=shop", "--ingress-class=alb"]
