//! A model in one pose, as the scene that shows it. It never changes.

use std::path::PathBuf;

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use shellvox::glam::DVec3;
use shellvox::{Animation, Error, Mesh, Model, ModelFiles, Result};

use crate::options::Keywords;
use crate::task::{self, raised};
use crate::volume::{Matrix, Volume, matrix};

/// Vertices, and the corners of each cell.
pub type Geometry<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<u32>>);

pub fn geometry<'py, const N: usize>(
    py: Python<'py>,
    vertices: &[DVec3],
    cells: &[[u32; N]],
) -> PyResult<Geometry<'py>> {
    Ok((
        PyArray1::from_slice(py, bytemuck::cast_slice(vertices)).reshape([vertices.len(), 3])?,
        PyArray1::from_slice(py, cells.as_flattened()).reshape([cells.len(), N])?,
    ))
}

fn points(vertices: &PyReadonlyArray2<f64>) -> PyResult<Vec<DVec3>> {
    Ok(vertices.as_slice()?.as_chunks().0.iter().copied().map(DVec3::from).collect())
}

fn at_rest(vertices: Vec<DVec3>, corners: &[u32], are_tets: bool) -> Result<Animation> {
    match are_tets {
        true => Animation::from_tetrahedra(vertices.clone(), corners.as_chunks().0.to_vec(), vec![vertices]),
        false => Mesh::new(vertices, corners.as_chunks().0.to_vec()).map(Animation::still),
    }
}

#[pyclass(frozen)]
pub struct Scene(pub shellvox::Scene);

impl Scene {
    fn model(&self) -> &Model {
        &self.0.models()[0]
    }
}

/// In seconds: the moment that stands for all, or else the first.
pub fn usual_time(scene: &shellvox::Scene) -> f64 {
    scene.main_frame().unwrap_or(scene.frames()[0]) as f64 / scene.fps()
}

#[pymethods]
impl Scene {
    #[new]
    fn new(
        py: Python,
        volume: &Volume,
        mesh: Option<(PyReadonlyArray2<f64>, PyReadonlyArray2<u32>)>,
        keywords: Keywords,
    ) -> PyResult<Self> {
        let copied = |(vertices, cells): (_, PyReadonlyArray2<u32>)| -> PyResult<_> {
            Ok((points(&vertices)?, cells.to_vec()?, cells.as_array().ncols() == 4))
        };
        let (forms, mesh) = (volume.0.clone(), mesh.map(copied).transpose()?);
        task::run(py, "building the cage", move |_| {
            let mut files = keywords.finish(ModelFiles::default())?;
            (files.volume, files.options) = (forms.files.volume.clone(), forms.files.options.clone());
            let animation = mesh.map(|(vertices, corners, are_tets)| at_rest(vertices, &corners, are_tets));
            let model = Model::assemble(forms.bricks()?.clone(), animation.transpose()?, &files)?;
            Ok(Self(shellvox::Scene::single(model)))
        })
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, keywords: Keywords) -> PyResult<Self> {
        task::run(py, "opening", move |_| shellvox::Scene::load(&keywords.files_of(path)?).map(Self))
    }

    /// All the instances of several, where they are.
    #[staticmethod]
    fn join(scenes: Vec<PyRef<Self>>) -> PyResult<Self> {
        let (mut models, mut instances) = (Vec::new(), Vec::new());
        for Self(scene) in scenes.iter().map(|scene| &**scene) {
            let first = instances.len();
            instances.extend(scene.instances());
            instances[first..].iter_mut().for_each(|instance: &mut shellvox::Instance| instance.model += models.len());
            models.extend_from_slice(scene.models());
        }
        shellvox::Scene::new(models, instances).map(Self).map_err(raised)
    }

    fn posed(&self, py: Python, vertices: PyReadonlyArray2<f64>) -> PyResult<Self> {
        let (scene, vertices) = (self.0.clone(), points(&vertices)?);
        task::run(py, "posing", move |_| scene.with_first_model(scene.models()[0].posed(vertices)?).map(Self))
    }

    fn geometry<'py>(&self, py: Python<'py>) -> PyResult<Geometry<'py>> {
        let no_mesh = || raised(Error::input("the model has no mesh", "give it one"));
        let animation = self.model().animation().ok_or_else(no_mesh)?;
        let vertices = animation.rest().positions();
        match animation.cells() {
            Some(tets) => geometry(py, vertices, tets),
            None => geometry(py, vertices, animation.rest().triangles()),
        }
    }

    fn volume(&self) -> PyResult<Volume> {
        self.model().own_volume().map(Volume::from).map_err(raised)
    }

    fn mesh_from_volume(&self) -> Matrix {
        matrix(self.model().mesh_from_volume())
    }

    fn frames(&self) -> Vec<i64> {
        self.0.frames().to_vec()
    }

    fn fps(&self) -> f64 {
        self.0.fps()
    }
}
