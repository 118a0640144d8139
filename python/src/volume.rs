//! A volume, as bricks or as an array. Each is made from the other when it is first needed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use numpy::ndarray::ArrayView1;
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use shellvox::glam::{DAffine3, DMat4, UVec3};
use shellvox::{Error, Layout, ModelFiles, Result, VoxelArray};

use crate::options::Keywords;
use crate::scene::{Geometry, geometry};
use crate::task::{self, raised};

/// By rows.
pub type Matrix = [[f64; 4]; 4];

pub fn matrix(transform: DAffine3) -> Matrix {
    DMat4::from(transform).transpose().to_cols_array_2d()
}

/// `_arrays.Voxels`.
#[derive(FromPyObject)]
struct Voxels<'py> {
    data: PyReadonlyArray1<'py, u8>,
    size: [u32; 3],
    components: usize,
    number_type: String,
    affine: Matrix,
    space: Option<String>,
}

impl Voxels<'_> {
    fn into_array(self) -> Result<VoxelArray> {
        let world_from_index = DAffine3::from_mat4(DMat4::from_cols_array_2d(&self.affine).transpose());
        VoxelArray::new(
            (UVec3::from(self.size), self.components),
            (&self.number_type, self.data.as_array().to_vec()),
            (world_from_index, self.space.as_deref()),
        )
    }
}

/// Reads DICOM and TIFF files by `_slices.py`, which gives their voxels, or a cause and a remedy.
pub fn import(path: &Path) -> Result<VoxelArray> {
    let outcome = Python::attach(|py| -> PyResult<_> {
        let answer = py.import("shellvox._slices")?.call_method1("read", (path,))?;
        match answer.extract::<(String, String)>() {
            Ok((cause, remedy)) => Ok(Err(Error::input(cause, remedy))),
            Err(_) => Ok(answer.extract::<Voxels>()?.into_array()),
        }
    });
    outcome.unwrap_or_else(|error| Err(Error::input(format!("it cannot be read: {error}"), "check the files")))
}

/// At least one of its forms is there.
#[derive(Default)]
pub struct Forms {
    bricks: OnceLock<shellvox::Volume>,
    array: OnceLock<VoxelArray>,
    /// What it was opened from, if anything.
    pub files: ModelFiles,
}

impl Forms {
    pub fn bricks(&self) -> Result<&shellvox::Volume> {
        match (self.bricks.get(), self.array.get()) {
            (Some(bricks), _) => Ok(bricks),
            (None, array) => array.expect("it has a form").to_volume().map(|bricks| self.bricks.get_or_init(|| bricks)),
        }
    }

    pub fn layout(&self) -> &Layout {
        self.bricks
            .get()
            .map(shellvox::Volume::layout)
            .or(self.array.get().map(VoxelArray::layout))
            .expect("it has a form")
    }
}

#[pyclass(frozen)]
pub struct Volume(pub Arc<Forms>);

impl From<shellvox::Volume> for Volume {
    fn from(bricks: shellvox::Volume) -> Self {
        Self(Arc::new(Forms { bricks: bricks.into(), ..Forms::default() }))
    }
}

impl From<VoxelArray> for Volume {
    fn from(array: VoxelArray) -> Self {
        Self(Arc::new(Forms { array: array.into(), ..Forms::default() }))
    }
}

#[pymethods]
impl Volume {
    #[new]
    fn new(py: Python, voxels: Voxels) -> PyResult<Self> {
        let volume = Self::from(voxels.into_array().map_err(raised)?);
        task::run(py, "building bricks", move |_| volume.0.bricks().map(drop).map(|()| volume))
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, keywords: Keywords) -> PyResult<Self> {
        task::run(py, "opening", move |_| {
            let files = keywords.files_of(path)?;
            Ok(Self(Arc::new(Forms { bricks: files.open_volume()?.into(), files, ..Forms::default() })))
        })
    }

    /// Its bytes, which cannot be written, with the numbers in a voxel and their type.
    fn array<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyArray1<u8>>, usize, &'static str)> {
        let forms = &this.get().0;
        let array = match forms.array.get() {
            Some(array) => array,
            None => {
                let shared = forms.clone();
                let array = task::run(this.py(), "reading", move |progress| {
                    shared.bricks()?.to_array(|share| progress.report_or_unwind(share))
                })?;
                forms.array.get_or_init(|| array)
            }
        };
        // SAFETY: the bytes never change, and live as long as `this`, which the new array keeps.
        #[expect(unsafe_code)]
        let bytes = unsafe { PyArray1::borrow_from_array(&ArrayView1::from(array.bytes()), this.clone().into_any()) };
        bytes.try_readwrite()?.make_nonwriteable();
        Ok((bytes, array.components(), array.number_type()))
    }

    fn size(&self) -> [u32; 3] {
        self.0.layout().size().into()
    }

    fn affine(&self) -> Matrix {
        matrix(self.0.layout().world_from_index())
    }

    fn space(&self) -> Option<&'static str> {
        self.0.layout().space()
    }

    fn millimetres(&self) -> Option<f64> {
        self.0.layout().millimetres()
    }

    fn up(&self) -> [f64; 3] {
        self.0.layout().up().into()
    }

    fn frames(&self) -> Vec<i64> {
        self.0.bricks.get().map_or(Vec::new(), |bricks| bricks.frames().to_vec())
    }

    /// `index` is the position of one of its frames.
    fn frame(&self, py: Python, index: usize) -> PyResult<Self> {
        let forms = self.0.clone();
        task::run(py, "opening", move |_| forms.bricks()?.frame(index).map(Self::from))
    }

    fn is_opaque(&self, py: Python) -> PyResult<bool> {
        let forms = self.0.clone();
        task::run(py, "reading", move |_| forms.bricks()?.is_plainly_opaque())
    }

    fn to_colors(&self, py: Python) -> PyResult<Self> {
        let forms = self.0.clone();
        task::run(py, "colouring", move |_| forms.bricks()?.to_colors().map(Self::from))
    }

    fn coarse_mesh<'py>(&self, py: Python<'py>, triangles: usize) -> PyResult<Geometry<'py>> {
        let forms = self.0.clone();
        let mesh = task::run(py, "meshing", move |_| forms.bricks()?.coarse_mesh(triangles))?;
        geometry(py, mesh.positions(), mesh.triangles())
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let forms = self.0.clone();
        task::run(py, "saving", move |progress| {
            shellvox::Volume::check_output(&path)?;
            forms.bricks()?.save_with_progress(path, |share| progress.report_or_unwind(share))
        })
    }
}
