@rbac @aks
Feature: Terraform signs in to AKS with Azure AD
  Object ids here: aaaaaaaa-… is Terraform's own, 11111111-… the admin group's, 22222222-… another group's.

  Background:
    Given Terraform creates a kubernetes_service_account_v1 in the namespace "shop"

  Rule: with managed Azure AD, bindings name object ids

    Background:
      Given an AKS cluster with:
        """
        azure_active_directory_role_based_access_control {
          admin_group_object_ids = ["11111111-1111-1111-1111-111111111111"]
        }
        """
      And the kubernetes provider signs in with kubelogin's msi mode

    Scenario: only Azure knows who that is
      When I check the Terraform
      Then Terraform's outcome cannot be told: only Azure knows whom kubelogin signs in

    Scenario: a member of an admin group administers the cluster
      Given Azure signs Terraform in as "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
      And Terraform's identity is in the group "11111111-1111-1111-1111-111111111111"
      And Terraform's identity is in 199 other groups
      When I check the Terraform
      Then Terraform succeeds

    Scenario: a service principal in over 200 groups is not authenticated
      Given Azure signs Terraform in as "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
      And Terraform's identity is in the group "11111111-1111-1111-1111-111111111111"
      And Terraform's identity is in 200 other groups
      When I check the Terraform
      Then Terraform fails with: Overage claim (users with more than 200 group membership) for SPN is currently not supported.

    Scenario: a person in over 200 groups has them looked up
      Given the Terraform has "devicecode" in place of "msi"
      And Azure signs Terraform in as "operator@example.com"
      And Terraform's identity is in the group "11111111-1111-1111-1111-111111111111"
      And Terraform's identity is in 200 other groups
      When I check the Terraform
      Then Terraform succeeds

    # https://github.com/Azure/kubelogin/issues/39
    Scenario: a managed identity that is bound as a Group is refused
      Given the AKS cluster binds the Group "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa" to "edit" in the namespace "shop"
      And Azure signs Terraform in as "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
      When I check the Terraform
      Then Terraform fails with: User "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa" cannot create resource "serviceaccounts" in API group "" in the namespace "shop"

    Scenario: a managed identity that is bound as a User gets what the binding grants
      Given the AKS cluster binds the User "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa" to "edit" in the namespace "shop"
      And Azure signs Terraform in as "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
      When I check the Terraform
      Then Terraform succeeds

    Scenario: a binding grants nothing in another namespace
      Given the AKS cluster binds the User "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa" to "edit" in the namespace "blog"
      And Azure signs Terraform in as "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
      When I check the Terraform
      Then Terraform fails with: cannot create resource "serviceaccounts"

    Scenario: a group's display name is never in the token
      Given the AKS cluster binds the Group "Deployers" to "edit" in the namespace "shop"
      And Azure signs Terraform in as "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
      And Terraform's identity is in the group "Deployers"
      When I check the Terraform
      Then Terraform fails with: groups are in it by object id, not by name

    Scenario: Terraform cannot bind itself
      Given the Terraform source:
        """
        resource "kubernetes_cluster_role_binding_v1" "self" {
          metadata { name = "self" }
          role_ref {
            api_group = "rbac.authorization.k8s.io"
            kind      = "ClusterRole"
            name      = "cluster-admin"
          }
          subject {
            kind = "User"
            name = "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
          }
        }
        """
      And Azure signs Terraform in as "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
      When I check the Terraform
      Then Terraform fails with: cannot create resource "clusterrolebindings"

  Rule: with Azure RBAC, role assignments count as well as bindings

    Background:
      Given an AKS cluster with:
        """
        azure_active_directory_role_based_access_control {
          tenant_id          = "99999999-9999-9999-9999-999999999999"
          azure_rbac_enabled = true
        }
        """
      And the Terraform source:
        """
        resource "azurerm_role_assignment" "deployer" {
          principal_id         = "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
          role_definition_name = "Azure Kubernetes Service RBAC Writer"
          scope                = "${azurerm_kubernetes_cluster.aks.id}/namespaces/shop"
        }
        """
      And the kubernetes provider signs in with kubelogin's spn mode
      And Azure signs Terraform in as "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"

    Scenario: an assignment that matches allows the request
      When I check the Terraform
      Then Terraform succeeds

    Scenario Outline: an assignment that does not match is refused in Azure's words
      Given the Terraform has "<new>" in place of "<old>"
      When I check the Terraform
      Then Terraform fails with: User does not have access to the resource in Azure. Update role assignment to allow access.

      Examples:
        | old             | new               |
        | RBAC Writer     | RBAC Reader       |
        | RBAC Writer     | Cluster User Role |
        | namespaces/shop | namespaces/blog   |
        | aaaaaaaa-       | bbbbbbbb-         |

    Scenario: a binding does what no assignment does
      Given the Terraform has "RBAC Reader" in place of "RBAC Writer"
      And the AKS cluster binds the User "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa" to "edit" in the namespace "shop"
      When I check the Terraform
      Then Terraform succeeds

  Rule: legacy Azure AD knows only people, and their groups only if the server application asks

    Background:
      Given the Terraform provider azurerm is at "~> 3.0"
      And an AKS cluster with:
        """
        azure_active_directory_role_based_access_control {
          client_app_id     = "cccccccc-cccc-cccc-cccc-cccccccccccc"
          server_app_id     = azuread_application.server.client_id
          server_app_secret = "dummy"
        }
        """
      And the Terraform source:
        """
        resource "azuread_application" "server" {
          group_membership_claims = ["All"]
        }
        """
      And the AKS cluster binds the Group "22222222-2222-2222-2222-222222222222" to "edit" in the namespace "shop"

    Scenario: a service principal is not supported
      Given the kubernetes provider signs in with kubelogin's spn mode
      When I check the Terraform
      Then Terraform fails with: legacy Azure AD does not support service principals

    Scenario: with groupMembershipClaims, a group's binding counts
      Given the kubernetes provider signs in with kubelogin's devicecode mode
      And Azure signs Terraform in as "operator@example.com"
      And Terraform's identity is in the group "22222222-2222-2222-2222-222222222222"
      When I check the Terraform
      Then Terraform succeeds

    Scenario: without groupMembershipClaims, the token has no groups
      Given the Terraform lacks 'group_membership_claims = ["All"]'
      And the kubernetes provider signs in with kubelogin's devicecode mode
      And Azure signs Terraform in as "operator@example.com"
      And Terraform's identity is in the group "22222222-2222-2222-2222-222222222222"
      When I check the Terraform
      Then Terraform fails with: the server application does not set `groupMembershipClaims`
