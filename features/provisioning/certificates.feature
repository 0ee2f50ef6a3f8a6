@provisioning
Feature: Certificates and HTTPS

  @incident
  Rule: Limiting certificates by tag works only while every certificate has the tag
    A kOps maintainer's idea, in https://github.com/kubernetes/kops/issues/11446.
    Discovery describes every issued certificate of the region, and gives up at the first denial.

    Background:
      Given the nodes' security group is tagged "KubernetesCluster=demo"
      And load balancer controller 2.1.2 runs with the policy "policies/like-kops-1.20.json"
      And the controller has the flags "--enable-waf=false --enable-wafv2=false --enable-shield=false"
      And the controller's role also has the policy "policies/certificates-by-tag.json"
      And a certificate "shop" for "shop.example.com", tagged "KubernetesCluster=demo"

    Scenario: every certificate has the tag
      When I apply "manifests/https-ingress.yaml"
      Then the Ingress "shop/web" reports SuccessfullyReconciled
      And the load balancer serves the certificate "shop" on port 443

    Scenario: one untagged certificate breaks discovery, though it is for another host
      Given a certificate "payroll" for "payroll.example.org"
      When I apply "manifests/https-ingress.yaml"
      Then the Ingress "shop/web" reports FailedBuildModel
      And "acm:DescribeCertificate" is denied on a resource whose ARN has "{{payroll}}"

    Scenario: an explicit ARN goes around the limit, even to an untagged certificate
      Given a certificate "payroll" for "payroll.example.org"
      When I apply "manifests/https-ingress.yaml" with the annotation "certificate-arn={{payroll}}"
      Then the Ingress "shop/web" reports SuccessfullyReconciled
      And the controller does not call "acm:ListCertificates, acm:DescribeCertificate"
      And the load balancer serves the certificate "payroll" on port 443

  Rule: Certificates are matched by host, and HTTP can be redirected

    Background:
      Given load balancer controller 2.13.4 runs with the policy "policies/for-2.13.json"

    Scenario: a wildcard covers one label
      Given a certificate "wildcard" for "*.example.com"
      And a certificate "deeper" for "*.shop.example.com"
      When I apply "manifests/https-ingress.yaml"
      Then the load balancer serves the certificate "wildcard" on port 443

    Scenario: no certificate for the host is an error
      Given a certificate "payroll" for "payroll.example.org"
      When I apply "manifests/https-ingress.yaml"
      Then the Ingress "shop/web" reports FailedBuildModel saying "shop.example.com"
      And the denied actions are: none

    Scenario: turning ssl-redirect on replaces the rules of the HTTP listener
      Given a certificate "shop" for "shop.example.com"
      And I have applied "manifests/https-ingress.yaml" with the annotations:
        | listen-ports | [{"HTTP": 80}, {"HTTPS": 443}] |
      When I annotate the Ingress "shop/web" with "ssl-redirect=443"
      Then the controller's writes are: elasticloadbalancing:DeleteRule, elasticloadbalancing:ModifyListener
      And the load balancer listens on "HTTP:80, HTTPS:443"
      And the load balancer redirects port 80 to HTTPS
      And the load balancer's rules on port 80 are, in order: none

    Scenario: the older form of ssl-redirect is a rule, which is left out where it would loop
      Given a certificate "shop" for "shop.example.com"
      When I apply:
        """yaml
        apiVersion: networking.k8s.io/v1beta1
        kind: Ingress
        metadata:
          name: web
          namespace: shop
          annotations:
            kubernetes.io/ingress.class: alb
            alb.ingress.kubernetes.io/certificate-arn: "{{shop}}"
            alb.ingress.kubernetes.io/listen-ports: '[{"HTTP": 80}, {"HTTPS": 443}]'
            alb.ingress.kubernetes.io/actions.ssl-redirect: >
              {"Type": "redirect", "RedirectConfig": {"Protocol": "HTTPS", "Port": "443", "StatusCode": "HTTP_301"}}
        spec:
          rules:
            - http:
                paths:
                  - {path: /*, backend: {serviceName: ssl-redirect, servicePort: use-annotation}}
                  - {path: /cart, backend: {serviceName: web, servicePort: 80}}
        ---
        apiVersion: v1
        kind: Service
        metadata: {name: web, namespace: shop}
        spec: {type: NodePort, selector: {app: web}, ports: [{port: 80}]}
        """
      Then the load balancer redirects port 80 to HTTPS
      And the load balancer's rules on port 80 are, in order: /*
      And the load balancer's rules on port 443 are, in order: /cart
