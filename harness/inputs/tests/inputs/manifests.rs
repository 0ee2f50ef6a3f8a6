//! Kubernetes objects.

use rstest::rstest;

use crate::{SERVICE, object_names, read, refusal};

const JSON: &str = r#"{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": "shop"}}"#;

#[rstest]
#[case::documents(&format!("# Source: a\n---\n{SERVICE}---\n# nothing\n---\n{SERVICE}"))]
#[case::helm_from_a_registry(&format!("Pulled: a/b:1\nDigest: sha256:0\n---\n{SERVICE}---\n{SERVICE}"))]
#[case::json_stream(&format!("{JSON}\n{JSON}"))]
#[case::json_documents(&format!("{JSON}\n---\n{JSON}"))]
#[case::json_array(&format!("[{JSON}, {JSON}]"))]
#[case::list(&format!("apiVersion: v1\nkind: List\nitems: [{JSON}, {JSON}]"))]
#[case::typed_list("apiVersion: v1\nkind: ServiceList\nitems: [&a {metadata: {name: web, namespace: shop}}, *a]")]
fn each_container_gives_its_objects(#[case] text: &str) {
    assert_eq!(object_names(&read("in", text)), ["Service shop/web"; 2]);
}

#[rstest]
fn nothing_is_a_valid_state(#[values("", "# gone\n---\n", "apiVersion: v1\nkind: List\nitems: []")] text: &str) {
    let inputs = read("a.yaml", text);
    assert!(inputs.objects.is_empty() && inputs.unread().is_empty());
}

#[rstest]
#[case::no_separator(&SERVICE.repeat(2), 6, "repeated in one document")]
#[case::no_api_version(&SERVICE.replace("apiVersion", "apiversion"), 1, "no `apiVersion`")]
#[case::kind_in_lower_case(&SERVICE.replace("Service", "service"), 2, "no kind `service` in `v1`")]
#[case::kind_in_wide_letters(&SERVICE.replace("Service", "Ｓervice"), 2, "no kind")]
#[case::kind_of_another_group(&SERVICE.replace("Service", "Ingress"), 2, "no kind `Ingress` in `v1`")]
#[case::no_version("apiVersion: rbac.authorization.k8s.io\nkind: Role", 2, "no kind `Role`")]
#[case::kops_with_a_period("apiVersion: kops.k8s.io/v1alpha2\nkind: Cluster.", 2, "no kind `Cluster.`")]
#[case::stray_document(&format!("{SERVICE}---\nspec: {{}}"), 7, "no `apiVersion`")]
#[case::helm(&format!("{{{{- if .Values.on }}}}\n{SERVICE}{{{{- end }}}}"), 1, "Helm template")]
#[case::helm_after_other_braces(&format!("# {{{{ a }}}} {{{{\n{SERVICE}{{{{ include \"a\" . }}}}"), 7, "Helm template")]
#[case::helm_that_is_yaml(&SERVICE.replace("web", "web-{{ .Release.Name }}"), 4, "Helm template")]
fn refuses_what_kubectl_would(#[case] text: &str, #[case] line: usize, #[case] cause: &str) {
    let error = refusal("a.yaml", text);
    assert!(error.message.contains(cause), "{error}");
    assert_eq!(error.span.unwrap().line(), line);
}

#[rstest]
#[case("serving.knative.dev/v1", "Service")]
#[case("cluster.x-k8s.io/v1beta1", "Cluster")]
#[case("extensions/v1beta1", "Ingress")]
fn another_group_may_use_the_same_kind(#[case] api_version: &str, #[case] kind: &str) {
    assert_eq!(read("a.yaml", &format!("apiVersion: {api_version}\nkind: {kind}")).objects[0].kind(), kind);
}

#[test]
fn a_rendered_config_map_may_hold_a_template() {
    let text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {t: '{{ .Values.x }}'}";
    assert_eq!(object_names(&read("a.yaml", text)), ["ConfigMap a"]);
}

#[test]
fn a_repeated_key_matters_only_with_another_value() {
    assert!(read("a.yaml", &format!("{SERVICE}  name: web\n")).unread().is_empty());
    let inputs = read("a.yaml", &format!("{SERVICE}  name: api\n"));
    assert_eq!(inputs.unread()[0].reason, "`name` is repeated with another value than on line 4");
    assert_eq!(object_names(&inputs), ["Service shop/api"]);
}
