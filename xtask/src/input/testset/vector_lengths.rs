//! Makes a kernel's testset run at each vector length of its devices.
//!
//! The length is a test's first sweep, `vlen`. The testset itself never sees that sweep, so a case has the same data
//! at every length, and the same as on a device without vectors.

use std::path::PathBuf;
use std::sync::Arc;

use super::{
    Axis, Context, ExpectedError, FuzzLimits, KernelTestset, SavedInputs, Testset, TestsetInfo, Values, Variant,
};
use crate::base::{Location, Result};
use crate::config::{CornerSettings, Device, VLEN, check_vlen};
use crate::spec::{CaseSpec, Param, Point};

struct AtVectorLengths {
    inner: Arc<dyn KernelTestset>,
    /// The testset's devices that have vector lengths.
    devices: Vec<Arc<Device>>,
}

/// Adds the sweep `vlen` to a kernel's testset, if any of its devices has vector lengths.
pub fn with_vector_lengths(testset: Testset, context: &Context<'_>) -> Testset {
    let Testset::Kernel(inner) = &testset else { return testset };
    let all_devices = inner.info().variants.iter().map(|variant| context.device_of(variant));
    let devices: Vec<Arc<Device>> = all_devices.filter(|device| !device.vlens.is_empty()).cloned().collect();
    // Nothing runs where the compiler must refuse the code.
    if devices.is_empty() || inner.expected_error().is_some() {
        return testset;
    }
    Testset::Kernel(Arc::new(AtVectorLengths { inner: inner.clone(), devices }))
}

impl AtVectorLengths {
    fn device_of(&self, variant: &Variant) -> Option<&Arc<Device>> {
        self.devices.iter().find(|device| device.name == variant.device)
    }

    fn at_length_of(&self, point: &Point, device: &Device, mut spec: CaseSpec) -> Result<CaseSpec> {
        let checked = match point.get(VLEN) {
            Some(Param::Integer(written)) => check_vlen(*written, &device.isa),
            _ => Err("`vlen` is a number of bits".to_owned()),
        };
        let vlen = checked.map_err(|message| self.info().at.error(message))?;
        let separator = if spec.dimension.is_empty() { "" } else { "; " };
        spec.dimension = format!("{VLEN}={vlen}{separator}{}", spec.dimension);
        spec.vlen = Some(vlen);
        Ok(spec)
    }
}

impl KernelTestset for AtVectorLengths {
    fn axes(&self, variant: &Variant) -> Result<Vec<Axis>> {
        let mut axes = self.inner.axes(variant)?;
        let Some(device) = self.device_of(variant) else { return Ok(axes) };
        if axes.iter().any(|axis| *axis.name == *VLEN) {
            let error = self.info().at.error(format!("on {}, `vlen` is the length of the vectors", device.name));
            return Err(error.hint("give the sweep another name, or list the lengths in the device's `vlen`"));
        }
        let values = Values::List(device.vlens.iter().map(|&vlen| Param::Integer(vlen.into())).collect());
        axes.insert(0, Axis { name: VLEN.into(), values });
        Ok(axes)
    }

    fn resolve_unvaried(&self, variant: &Variant, points: &[&Point]) -> Vec<Result<CaseSpec>> {
        let Some(device) = self.device_of(variant) else { return self.inner.resolve_unvaried(variant, points) };
        let own_points: Vec<Point> = points.iter().map(|point| point.without_first(VLEN)).collect();
        let specs = self.inner.resolve_unvaried(variant, &Vec::from_iter(&own_points));
        specs.into_iter().zip(points).map(|(spec, point)| self.at_length_of(point, device, spec?)).collect()
    }

    fn rules_out(&self, variant: &Variant, point: &Point) -> bool {
        match self.device_of(variant) {
            Some(_) => self.inner.rules_out(variant, &point.without_first(VLEN)),
            None => self.inner.rules_out(variant, point),
        }
    }

    fn info(&self) -> &Arc<TestsetInfo> {
        self.inner.info()
    }

    fn missing_file(&self) -> Option<&str> {
        self.inner.missing_file()
    }

    fn condition_at(&self) -> Option<&Location> {
        self.inner.condition_at()
    }

    fn fuzz_limits(&self) -> &FuzzLimits {
        self.inner.fuzz_limits()
    }

    fn saved_inputs(&self) -> &SavedInputs {
        self.inner.saved_inputs()
    }

    fn expected_error(&self) -> Option<&ExpectedError> {
        self.inner.expected_error()
    }

    fn vector_files(&self) -> &[PathBuf] {
        self.inner.vector_files()
    }

    fn corner_settings(&self) -> Option<&CornerSettings> {
        self.inner.corner_settings()
    }
}
