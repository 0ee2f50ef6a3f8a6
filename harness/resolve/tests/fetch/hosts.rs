//! A host that is not allowed hears nothing, whoever names it. A second server stands in for that host.

use rstest::rstest;
use seatrial_inputs::Downloads;
use seatrial_testkit::{Reply, Server};

use crate::Site;

const NOT_ALLOWED: &str = "is not among the hosts that may be asked";

#[rstest]
fn a_source_cannot_name_it(#[values("{}/a.zip", "{}/page", "git::{}/a.git")] source: &str) {
    let (site, other) = (Site::new(), Server::start());
    site.fails(site.online().module(&source.replace("{}", &other.url("")), None), NOT_ALLOWED);
    assert!(other.take_requests().is_empty());
}

#[rstest]
fn a_registry_cannot_lead_there(#[values("discovery", "redirect", "location")] how: &str) {
    let (site, other) = (Site::new(), Server::start());
    site.server.publish("acme/iam/aws", &[("1.0.0", &[])]);
    let (path, reply) = match how {
        "discovery" => ("/.well-known/terraform.json", Reply::ok(format!(r#"{{"modules.v1": "{}"}}"#, other.url("/")))),
        "redirect" => ("/archives/acme/iam/aws/1.0.0.tgz", Reply::redirect(&other.url("/a.tgz"))),
        _ => {
            ("/modules/acme/iam/aws/1.0.0/download", Reply::new(204, &[("X-Terraform-Get", &other.url("/a.tgz"))], ""))
        }
    };
    site.server.put(path, reply);
    site.fails(site.online().module("served.test/acme/iam/aws", None), NOT_ALLOWED);
    assert!(other.take_requests().is_empty());
}

#[test]
fn git_is_not_redirected_there() {
    let (site, other) = (Site::new(), Server::start());
    site.server.put("/a.git/info/refs", Reply::redirect(&other.url("/a.git/info/refs?service=git-upload-pack")));
    site.fails(site.online().repository("https://served.test/a.git", Some("v1")), NOT_ALLOWED);
    assert!(other.take_requests().is_empty());
}

#[test]
fn once_it_is_allowed_a_redirect_is_followed() {
    let (site, other) = (Site::new(), Server::start());
    site.server.put("/policy.json", Reply::redirect(&other.url("/moved.json")));
    other.put("/moved.json", Reply::ok("{}"));
    let fetcher = site.with(|options| options.hosts.push(other.host().parse().unwrap()));
    assert_eq!(&*fetcher.document("https://served.test/policy.json").unwrap().bytes, b"{}");
}

#[test]
fn a_local_file_is_reached_only_through_a_mirror() {
    let (site, folder) = (Site::new(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("a.json"), "{}").unwrap();
    let top = url::Url::from_directory_path(folder.path()).unwrap();
    let fetcher = site.with(|options| options.mirrors.push(format!("https://disk.test/={top}").parse().unwrap()));
    site.server.put("/policy.json", Reply::redirect(&format!("{top}a.json")));
    for url in [&format!("{top}a.json"), "https://served.test/policy.json"] {
        site.fails(fetcher.document(url), "`file:` addresses are not fetched");
    }
    assert_eq!(&*fetcher.document("https://disk.test/a.json").unwrap().bytes, b"{}");
}
