@rbac @aks
Feature: what an AKS cluster's kubeconfigs are good for

  Scenario: the working example for today's providers
    Given the Terraform in "aks/current"
    When I check the Terraform
    Then kubernetes acts on AKS as "masterclient (system:masters)"
    And helm acts on AKS as "masterclient (system:masters)"
    And Terraform succeeds

  Scenario: a caller outside the authorized ranges is blocked before any credential counts
    Given the Terraform in "aks/current"
    Then the AKS API is open to 198.51.100.7
    And the AKS API is closed to 203.0.113.9

  Scenario: the certificate must be decoded
    Given the Terraform in "aks/current"
    And the Terraform has "local.admin.client_key" in place of "base64decode(local.admin.client_key)"
    When I check the Terraform
    Then Terraform fails with: `client_key` is given in base64

  Scenario: kubernetes_manifest cannot be planned before its cluster exists
    Given the Terraform in "aks/current"
    And the Terraform source:
      """
      resource "kubernetes_manifest" "settings" {
        manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "settings", namespace = "shop" } }
      }
      """
    When I check the Terraform
    Then Terraform succeeds, with the warning: until the cluster exists its host is unknown

  Rule: without Azure AD, kube_config is the administrator's

    Background:
      Given Terraform creates a kubernetes_secret_v1 in the namespace "shop"

    # https://github.com/Azure/AKS/issues/1343
    Scenario: the user credential may do anything, whatever the bindings say
      Given an AKS cluster with:
        """
        role_based_access_control_enabled = true
        """
      And the kubernetes provider takes its certificate from kube_config
      When I check the Terraform
      Then kubernetes acts on AKS as "masterclient (system:masters)"
      And Terraform succeeds, with the warning: the user credential is an administrator's certificate

    Scenario: there is no kube_admin_config
      Given an AKS cluster with:
        """
        role_based_access_control_enabled = true
        """
      And the kubernetes provider takes its certificate from kube_admin_config
      When I check the Terraform
      Then Terraform fails with: Invalid index: `kube_admin_config` is empty list of object
      And the fix for the Terraform has: .kube_config[0].client_certificate

    Scenario: local accounts cannot be turned off
      Given an AKS cluster with:
        """
        local_account_disabled = true
        """
      And the kubernetes provider takes its certificate from kube_config
      When I check the Terraform
      Then Terraform fails with: disableLocalAccounts can only be set on Azure AD integration enabled cluster.

    Scenario: with RBAC off, whoever is authenticated may do anything
      Given an AKS cluster with:
        """
        role_based_access_control_enabled = false
        """
      And the Terraform source:
        """
        provider "kubernetes" {
          host  = azurerm_kubernetes_cluster.aks.kube_config[0].host
          token = var.token
        }
        variable "token" {}
        """
      And Azure signs Terraform in as "system:serviceaccount:ci:deployer"
      When I check the Terraform
      Then Terraform succeeds, with the warning: Kubernetes RBAC is off

  Rule: with Azure AD, only kube_admin_config holds a certificate

    Background:
      Given Terraform creates a kubernetes_secret_v1 in the namespace "shop"
      And an AKS cluster with:
        """
        local_account_disabled = false
        azure_active_directory_role_based_access_control {
          tenant_id = "99999999-9999-9999-9999-999999999999"
        }
        """

    # The fix for https://github.com/Azure/AKS/issues/1343, and https://github.com/Azure/AKS/issues/1763
    Scenario: today's server refuses the empty certificate of kube_config outright
      Given the kubernetes provider takes its certificate from kube_config
      When I check the Terraform
      Then kubernetes acts on AKS as "nobody"
      And Terraform fails with: 401 Unauthorized

    Scenario: kube_admin_config bypasses Azure AD
      Given the kubernetes provider takes its certificate from kube_admin_config
      When I check the Terraform
      Then kubernetes acts on AKS as "masterclient (system:masters)"
      And Terraform succeeds

    Scenario: without local accounts, kube_admin_config is empty
      Given the Terraform has "disabled = true" in place of "disabled = false"
      And the kubernetes provider takes its certificate from kube_admin_config
      When I check the Terraform
      Then Terraform fails with: Invalid index: `kube_admin_config` is empty list of object
      And the fix for the Terraform has: kubelogin

    Scenario: without local accounts, an old data source is refused the administrator's credential
      Given the Terraform has "disabled = true" in place of "disabled = false"
      And the Terraform has "role_based_access_control {" in place of "azure_active_directory_role_based_access_control {"
      And the Terraform has "azure_active_directory { managed = true }" in place of 'tenant_id = "99999999-9999-9999-9999-999999999999"'
      And the Terraform provider azurerm is at "2.75.0"
      And the Terraform source:
        """
        data "azurerm_kubernetes_cluster" "aks" {
          name = azurerm_kubernetes_cluster.aks.name
        }
        provider "kubernetes" {
          host = data.azurerm_kubernetes_cluster.aks.kube_config[0].host
        }
        """
      When I check the Terraform
      Then Terraform fails with: Getting static credential isn't allowed because this cluster is set to disable local accounts.

    Scenario: a setting that the files leave open is not guessed
      Given the Terraform has "disabled = var.hardened" in place of "disabled = false"
      And the Terraform source:
        """
        variable "hardened" {}
        """
      And the kubernetes provider takes its certificate from kube_admin_config
      When I check the Terraform
      Then Terraform's outcome cannot be told: it may be that Invalid index
