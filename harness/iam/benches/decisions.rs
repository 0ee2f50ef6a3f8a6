//! Single decisions on the load balancer controller's own policy, beside the crate iam-rs, in CPU time.

use std::error::Error;
use std::hint::black_box;
use std::time::Duration;

use cpu_time::ThreadTime;
use iam_rs::{Arn, Context, IAMPolicy, IAMRequest, PolicyEvaluator, Principal, PrincipalId};
use seatrial_iam::{Decision, Policy, PolicyKind, PolicySet, Request};

const CALLER: &str = "arn:aws:iam::123456789012:role/controller";
const RESOURCES: [&str; 3] = [
    "arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/k8s-shop-web-0123456789/0123456789abcdef",
    "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/k8s-shop-web-0123456789/0123456789abcdef",
    "arn:aws:ec2:us-east-1:123456789012:security-group/sg-0123456789abcdef0",
];
const TAGS: [Option<&str>; 3] =
    [None, Some("aws:RequestTag/elbv2.k8s.aws/cluster"), Some("aws:ResourceTag/elbv2.k8s.aws/cluster")];
const REFUSED: [&str; 3] = ["ec2:RunInstances", "s3:GetObject", "elasticloadbalancing:DescribeAccountLimits"];

fn main() -> Result<(), Box<dyn Error>> {
    let path = seatrial_testkit::corpus("policies/lbc/v2.13.0.json");
    let text = std::fs::read_to_string(path)?;
    let ours = PolicySet::from(
        Policy::from_json("policy", &text, PolicyKind::Identity).map_err(|errors| format!("{errors:?}"))?,
    );
    let theirs = PolicyEvaluator::with_policies(vec![IAMPolicy::from_json(&text)?]);

    // Every entry of every `Action`, and some that it lacks, on each resource and with each tag.
    let document: serde_json::Value = serde_json::from_str(&text)?;
    let lists = document["Statement"].as_array().into_iter().flatten().filter_map(|own| own["Action"].as_array());
    let actions = lists.flatten().filter_map(|action| action.as_str()).chain(REFUSED);
    let cases: Vec<_> =
        actions.flat_map(|action| RESOURCES.map(|arn| TAGS.map(|tag| (action, arn, tag)))).flatten().collect();
    let request = |&(action, arn, tag): &(&str, &str, Option<&str>)| {
        tag.into_iter()
            .fold(Request::new(action, arn).with_principal(CALLER), |request, key| request.with_value(key, "demo"))
    };
    let our_requests: Vec<Request> = cases.iter().map(request).collect();
    let mut their_requests = Vec::new();
    for (action, arn, tag) in &cases {
        let context = tag.iter().fold(Context::new(), |context, key| context.with_string(*key, "demo"));
        let caller = Principal::Aws(PrincipalId::String(CALLER.to_owned()));
        their_requests.push(IAMRequest::new_with_context(caller, *action, Arn::parse(arn)?, context));
    }
    let they_allow =
        |request: &IAMRequest| theirs.evaluate(request).is_ok_and(|result| result.decision == iam_rs::Decision::Allow);
    let we_allow = |request: &Request| ours.decide(request) == Decision::Allow;
    let agreed = our_requests.iter().zip(&their_requests).filter(|(a, b)| we_allow(a) == they_allow(b)).count();
    let allowed = our_requests.iter().filter(|request| we_allow(request)).count();
    println!("{} requests, {allowed} allowed; iam-rs agrees on {agreed}", cases.len());

    let (decide, peer) = (rate(&our_requests, we_allow), rate(&their_requests, they_allow));
    println!("seatrial                         {decide:>12.0} decisions/s");
    println!("seatrial, building each request  {:>12.0} decisions/s", rate(&cases, |case| we_allow(&request(case))));
    println!("iam-rs                           {peer:>12.0} decisions/s");
    println!("ratio                            {:>12.1}", decide / peer);
    Ok(())
}

fn rate<T>(requests: &[T], decide: impl Fn(&T) -> bool) -> f64 {
    let (start, mut done) = (ThreadTime::now(), 0);
    while start.elapsed() < Duration::from_secs(1) {
        for request in requests {
            black_box(decide(black_box(request)));
        }
        done += requests.len();
    }
    done as f64 / start.elapsed().as_secs_f64()
}
