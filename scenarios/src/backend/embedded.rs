//! The back ends of a build without the feature `live`.

use std::sync::Arc;

use seatrial_provision::embedded;
use seatrial_provision::port::cluster::Cluster;
use seatrial_provision::port::{Aws, Location, Service};
use seatrial_report::Served;
use seatrial_source::InputError;

use super::EMBEDDED;

#[derive(Default)]
pub(super) struct Provider;

impl Provider {
    pub(super) fn new(aws: &str, kubernetes: &str, _keep: bool) -> Result<Self, InputError> {
        match [aws, kubernetes].into_iter().find(|name| *name != EMBEDDED) {
            Some(name) => Err(InputError::new(format!("this build has no back end `{name}`"))
                .with_help("it has only `embedded`; build with `--features live` for the others")),
            None => Ok(Self),
        }
    }

    pub(super) async fn start(&mut self) -> Result<(), String> {
        Ok(())
    }

    pub(super) async fn aws(&self) -> Result<Aws, String> {
        Ok(embedded::account(Location::default()))
    }

    pub(super) async fn cluster(&self) -> Result<Arc<dyn Cluster>, String> {
        Ok(embedded::cluster())
    }

    pub(super) async fn finish(&self) -> Result<(), String> {
        Ok(())
    }

    pub(super) fn served(&self, name: &str, _service: Option<Service>) -> Served {
        Served { service: name.into(), backend: EMBEDDED.into(), calls: 0, note: None }
    }

    pub(super) async fn stop(&self) {}
}
