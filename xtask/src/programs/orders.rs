//! Hands many requests to the stage `build` at once, so that those for one target share objects and programs.

use std::collections::BTreeMap;

use super::ToolRecord;
use crate::base::{Result, parallel};
use crate::build::{BuildSettings, Builder, Built, Flavor, Request, Role, Target};
use crate::config::{BuildVariant, Device, PlatformConfig};
use crate::plan::{KernelTest, TestInfo};

/// One request, and what it is built for. `Tag` is whatever the caller finds the result by.
pub struct Order<'a, Tag> {
    pub tag: Tag,
    pub platform: &'a PlatformConfig,
    pub device: &'a Device,
    pub request: Request<'a>,
}

pub struct Delivery<Tag> {
    /// The result of each order, by its tag.
    pub built: BTreeMap<Tag, Built>,
    /// How the code was compiled, by the name of the device.
    pub compilers: BTreeMap<String, ToolRecord>,
}

impl<Tag> Default for Delivery<Tag> {
    fn default() -> Self {
        Self { built: BTreeMap::new(), compilers: BTreeMap::new() }
    }
}

/// The request for a test's own function.
pub fn kernel_request<'a>(info: &'a TestInfo, test: &'a KernelTest) -> Request<'a> {
    let testset = &info.testset;
    let versions = testset.variants.iter().map(|variant| variant.function.as_str()).collect();
    Request {
        testset: &testset.id,
        own: testset.sources.clone(),
        signatures: &test.signatures,
        role: Role::Kernel { versions },
    }
}

/// Orders with the same key are built for one target.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TargetKey<'a> {
    platform: &'a str,
    /// A reference has no device.
    device: Option<&'a str>,
    variant: BuildVariant,
}

/// Builds the orders, with the targets side by side. An error means that a tool is missing.
pub fn build_orders<Tag: Ord + Send>(
    settings: &BuildSettings,
    flavor: &Flavor,
    orders: Vec<Order<'_, Tag>>,
) -> Result<Delivery<Tag>> {
    let mut by_target: BTreeMap<TargetKey<'_>, Vec<Order<'_, Tag>>> = BTreeMap::new();
    for order in orders {
        // A reference is the same for every device that computes alike.
        let device = if order.request.is_reference() { None } else { Some(order.device.name.as_str()) };
        let variant = order.platform.build_variant(order.device);
        let key = TargetKey { platform: &order.platform.name, device, variant };
        by_target.entry(key).or_default().push(order);
    }
    let deliveries = parallel::map(by_target.into_values(), |orders| build_for_one_target(settings, flavor, orders));
    let mut all = Delivery::default();
    for delivery in deliveries {
        let delivery = delivery?;
        all.built.extend(delivery.built);
        all.compilers.extend(delivery.compilers);
    }
    Ok(all)
}

fn build_for_one_target<Tag: Ord>(
    settings: &BuildSettings,
    flavor: &Flavor,
    orders: Vec<Order<'_, Tag>>,
) -> Result<Delivery<Tag>> {
    let Order { platform, device, .. } = orders[0];
    let target = if orders[0].request.is_reference() {
        Target::for_host(settings, platform, device, "the C references")?
    } else {
        Target::for_kernels(settings, platform, device, flavor)?
    };
    let (tags, requests): (Vec<Tag>, Vec<Request<'_>>) =
        orders.into_iter().map(|order| (order.tag, order.request)).unzip();
    let toolchain = &target.toolchain;
    let mut delivery = Delivery::default();
    for (tag, mut built) in tags.into_iter().zip(Builder::build(&target, &requests)) {
        built.warnings.extend(toolchain.warning.clone());
        delivery.built.insert(tag, built);
    }
    let record = ToolRecord {
        compiler: toolchain.path.display().to_string(),
        version: toolchain.version.clone(),
        flags: target.flags(),
    };
    let name = match platform.build_variant(device) {
        BuildVariant::Usual => device.name.clone(),
        BuildVariant::HalfFloats { .. } => format!("{} with 16-bit floats", device.name),
    };
    delivery.compilers.insert(name, record);
    Ok(delivery)
}
