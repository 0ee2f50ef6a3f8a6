@rbac @aks
Feature: AKS with RBAC and Azure AD, from the first error to a working configuration
  The story of https://github.com/MicrosoftDocs/azure-docs/issues/20862, in Terraform 0.11.
  Each mistake is made by undoing one part of the working example.

  Background:
    Given the Terraform in "aks/2018"

  Scenario: with Azure AD, kube_config holds no credential
    Given the Terraform has ".kube_config." in place of ".kube_admin_config."
    And the Terraform lacks 'service_account = "tiller"'
    When I check the Terraform
    Then kubernetes acts on AKS as "system:anonymous"
    And Terraform fails with: serviceaccounts is forbidden: User "system:anonymous" cannot create serviceaccounts in the namespace "kube-system"
    And the fix for the Terraform has: azurerm_kubernetes_cluster.shop.kube_admin_config.0.client_certificate

  Scenario: the administrator's certificate installs Tiller, which runs as the default ServiceAccount
    Given the Terraform lacks 'service_account = "tiller"'
    When I check the Terraform
    Then helm acts on AKS as "masterclient (system:masters)"
    And Tiller acts on AKS as "system:serviceaccount:kube-system:default"
    And Terraform fails with: configmaps is forbidden: User "system:serviceaccount:kube-system:default" cannot list configmaps in the namespace "kube-system"
    And the fix for the Terraform has: service_account = "tiller"

  Scenario: Tiller works with its own ServiceAccount, bound to cluster-admin
    When I check the Terraform
    Then Tiller acts on AKS as "system:serviceaccount:kube-system:tiller"
    And Terraform succeeds

  Scenario: Tiller's ServiceAccount is not enough without the binding
    Given the Terraform has '"view"' in place of '"cluster-admin"'
    When I check the Terraform
    Then Terraform fails with: User "system:serviceaccount:kube-system:tiller" cannot create configmaps

  Scenario: with fewer rights than cluster-admin, it turns on the chart
    Given the Terraform has '"edit"' in place of '"cluster-admin"'
    When I check the Terraform
    Then Terraform's outcome cannot be told: the chart's objects are not known

  Scenario: without RBAC, Tiller needs no binding
    Given the Terraform has "enabled = false" in place of "enabled = true"
    And the Terraform lacks 'service_account = "tiller"'
    When I check the Terraform
    Then Terraform succeeds, with the warning: Kubernetes RBAC is off

  Scenario: from 1.0, the helm provider has no Tiller
    Given the Terraform has "~> 1.0" in place of "~> 0.7"
    And the Terraform lacks 'service_account = "tiller"'
    When I check the Terraform
    Then Terraform succeeds
