//! Reads FBX rigs that are written out here.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use shellvox::glam::DVec3;
use shellvox::{Animation, Result, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::models::{assert_posed, wedge};
use crate::support::mutation::assert_rig_mutants_are_read_or_blamed;
use crate::support::textures::{BLACK, BLUE, CLEAR, RED, WHITE, emission_at, halves, stripes};
use crate::support::voxels::voxelize;
use crate::support::warnings::with_warnings;

const SECOND: i64 = 46_186_158_000;
const MESH: usize = 1;
const MODEL: usize = 2;
const LAYER: usize = 4;

/// A model with a mesh, and a take of two seconds. Objects are numbered from 1.
struct Fbx {
    objects: Vec<String>,
    connections: String,
}

fn array(name: &str, items: impl IntoIterator<Item: ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    format!("{name}: *{} {{ a: {} }}\n", items.len(), items.join(","))
}

/// Each is a name and its values.
fn properties(all: &[(&str, &str)]) -> String {
    let lines = all.iter().map(|(name, values)| format!("P: \"{name}\", \"\", \"\", \"A\",{values}\n"));
    format!("Properties70: {{\n{}}}\n", String::from_iter(lines))
}

impl Fbx {
    fn new(mesh: &str, of_model: &[(&str, &str)]) -> Self {
        let mut fbx = Self { objects: Vec::new(), connections: String::new() };
        fbx.add("Geometry", "Mesh", mesh, MODEL);
        fbx.add("Model", "Mesh", &properties(of_model), 0);
        let span = properties(&[("LocalStart", "0"), ("LocalStop", &(2 * SECOND).to_string())]);
        let stack = fbx.add("AnimationStack", "", &span, 0);
        fbx.add("AnimationLayer", "", "", stack);
        fbx
    }

    fn wedge(of_model: &[(&str, &str)]) -> Self {
        let vertices = array("Vertices", wedge().positions().iter().flat_map(DVec3::to_array));
        Self::new(&(vertices + &array("PolygonVertexIndex", [0, 2, -2, 0, 1, 3, -3])), of_model)
    }

    /// Returns its number.
    fn add(&mut self, class: &str, kind: &str, body: &str, parent: usize) -> usize {
        let id = self.objects.len() + 1;
        self.objects.push(format!("{class}: {id}, \"{class}::o{id}\", \"{kind}\" {{\n{body}\n}}\n"));
        self.connect(id, parent);
        id
    }

    fn connect(&mut self, child: usize, parent: usize) {
        self.connections += &format!("C: \"OO\",{child},{parent}\n");
    }

    fn feed(&mut self, child: usize, parent: usize, property: &str) {
        self.connections += &format!("C: \"OP\",{child},{parent},\"{property}\"\n");
    }

    /// With keys at 0 and 1 s, which are linear, or steps for a visibility.
    fn animate(&mut self, (object, property, part): (usize, &str, &str), values: [f64; 2], more: &str) {
        let node = self.add("AnimationCurveNode", "", "", LAYER);
        self.feed(node, object, property);
        let keys = [
            array("KeyTime", [0, SECOND]),
            array("KeyValueFloat", values),
            array("KeyAttrFlags", [if property == "Visibility" { 2 } else { 4 }]),
            array("KeyAttrDataFloat", [0; 4]),
            array("KeyAttrRefCount", [2]),
        ];
        let curve = self.add("AnimationCurve", "", &(keys.concat() + more), 0);
        self.feed(curve, node, &format!("d|{part}"));
    }

    fn text(&self) -> String {
        let (objects, connections) = (self.objects.concat(), &self.connections);
        let head = "; FBX 7.4.0 project file\nFBXHeaderExtension: { FBXVersion: 7400 }";
        format!("{head}\nObjects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n")
    }

    fn open(&self) -> Result<Animation> {
        Animation::open(Folder::new().write("rig.FBX", self.text()))
    }
}

#[test]
fn a_pre_rotation_comes_after_the_keys() {
    let mut fbx = Fbx::wedge(&[("RotationActive", "1"), ("PreRotation", "90,0,0"), ("Lcl Translation", "1000,0,0")]);
    fbx.animate((MODEL, "Lcl Rotation", "Z"), [0.0, 180.0], "");
    let rig = fbx.open().unwrap();
    assert_eq!((&*rig.clips()[0].name, rig.span(), rig.rest().triangles().len()), ("o3", [0.0, 2.0], 3));
    for (time, turn) in [(0.0, 0.0), (0.25, FRAC_PI_4), (1.0, PI)] {
        assert_posed(&rig.mesh_at(time).unwrap(), &wedge(), |at| {
            at.rotate_z(turn).rotate_x(FRAC_PI_2) + DVec3::X * 1000.0
        });
    }
    assert_refused(Animation::open(Folder::new().write("cut.fbx", &fbx.text()[..170])), &["cut.fbx", "FBX"]);
    assert_rig_mutants_are_read_or_blamed("wedge.fbx", fbx.text().as_bytes(), 400);
}

#[test]
fn a_curve_holds_cycles_mirrors_or_runs_on_beyond_its_keys() {
    for (mode, shift) in [('C', 4.0), ('R', 1.0), ('M', 3.0), ('A', 5.0)] {
        let mut fbx = Fbx::wedge(&[]);
        let beyond = format!("Post-Extrapolation: {{\nType: {mode}\nRepetition: -1\n}}");
        fbx.animate((MODEL, "Lcl Translation", "Y"), [0.0, 4.0], &beyond);
        let rig = fbx.open().unwrap();
        for (time, shift) in [(0.5, 2.0), (1.25, shift)] {
            assert_posed(&rig.mesh_at(time).unwrap(), &wedge(), |at| at + DVec3::Y * shift);
        }
    }
}

/// Its one channel has a shape for each shift, and goes from 0 to 100 in a second.
fn morphing(shifts: &[DVec3], full_weights: &[f64]) -> Fbx {
    let mut fbx = Fbx::wedge(&[]);
    let deformer = fbx.add("Deformer", "BlendShape", "", MESH);
    let channel = fbx.add("Deformer", "BlendShapeChannel", &array("FullWeights", full_weights), deformer);
    for shift in shifts {
        let offsets = array("Indexes", 0..4) + &array("Vertices", shift.to_array().repeat(4));
        fbx.add("Geometry", "Shape", &offsets, channel);
    }
    fbx.animate((channel, "DeformPercent", "DeformPercent"), [0.0, 100.0], "");
    fbx
}

#[test]
fn a_blend_channel_passes_through_its_in_betweens() {
    let rig = morphing(&[DVec3::X, DVec3::Y], &[25.0, 100.0]).open().unwrap();
    for (time, shift) in [(0.125, 0.5 * DVec3::X), (0.25, DVec3::X), (0.625, DVec3::new(0.5, 0.5, 0.0))] {
        assert_posed(&rig.mesh_at(time).unwrap(), &wedge(), |at| at + shift);
    }
}

/// A wedge at x = 1,000 and one at the origin, under a group of this kind. Returns that too.
fn grouped(kind: &str, of_group: &[(&str, &str)], of_second: &[(&str, &str)]) -> (Fbx, usize) {
    let mut fbx = Fbx::wedge(&[("Lcl Translation", "1000,0,0")]);
    let group = fbx.add("Model", kind, &properties(of_group), 0);
    fbx.add("NodeAttribute", kind, "", group);
    fbx.connections = fbx.connections.replace("C: \"OO\",2,0", &format!("C: \"OO\",2,{group}"));
    let second = fbx.add("Model", "Mesh", &properties(of_second), group);
    fbx.connect(MESH, second);
    (fbx, group)
}

#[test]
fn hidden_groups_layers_and_coarser_levels_of_detail_are_left_out() {
    let shown = |(fbx, _): (Fbx, usize)| {
        let bounds = fbx.open().unwrap().rest().bounds();
        [bounds.max.x > 500.0, bounds.min.x < 500.0]
    };
    let hidden = [("Visibility", "0")];
    assert_eq!(shown(grouped("Null", &[], &[("Visibility", "0.5")])), [true, true]);
    assert_eq!(shown(grouped("LodGroup", &[], &[])), [true, false]);
    assert_eq!(shown(grouped("Null", &[], &[("Show", "0")])), [true, false]);
    assert_eq!(shown(grouped("Null", &hidden, &[("Visibility Inheritance", "0")])), [false, true]);
    let (mut fbx, group) = grouped("Null", &[], &[]);
    let layer = fbx.add("CollectionExclusive", "DisplayLayer", &properties(&[("Show", "0")]), 0);
    fbx.connect(MODEL, layer);
    assert_eq!(shown((fbx, group)), [false, true]);
    assert_refused(grouped("Null", &hidden, &[]).0.open(), &["rig.FBX", "hidden"]);
}

#[test]
fn keys_show_a_group_that_is_hidden_at_rest() {
    let (mut fbx, group) = grouped("Null", &[("Visibility", "0")], &[("Show", "0")]);
    fbx.animate((group, "Visibility", "Visibility"), [0.0, 1.0], "");
    let rig = fbx.open().unwrap();
    assert_eq!(rig.mesh_at(0.9).unwrap().bounds().diagonal(), 0.0);
    for mesh in [rig.rest(), &rig.mesh_at(1.0).unwrap()] {
        assert_posed(mesh, &wedge(), |at| at + DVec3::X * 1000.0);
    }
}

#[test]
fn vertex_caches_constraints_and_keyed_materials_are_named() {
    let mut fbx = Fbx::wedge(&[]);
    assert_eq!(with_warnings(|| fbx.open().unwrap()).1, "");
    fbx.add("Deformer", "VertexCacheDeformer", "", MESH);
    fbx.add("Constraint", "Aim", "Type: \"Aim\"", 0);
    let material = fbx.add("Material", "", "", MODEL);
    fbx.animate((material, "DiffuseColor", "X"), [0.0, 1.0], "");
    let (_, warnings) = with_warnings(|| fbx.open().unwrap());
    assert!(["vertex cache", "constraints", "materials' keys"].iter().all(|it| warnings.contains(it)), "{warnings}");
}

#[test]
fn too_many_copies_or_keys_are_refused() {
    let mut fbx = Fbx::new(&(array("Vertices", vec![0; 30_000]) + &array("PolygonVertexIndex", [0, 1, -3])), &[]);
    for _ in 0..1000 {
        let copy = fbx.add("Model", "Mesh", "", 0);
        fbx.connect(MESH, copy);
    }
    assert_refused(fbx.open(), &["rig.FBX", "counting every copy"]);
    let mut fbx = Fbx::wedge(&[]);
    fbx.animate((MODEL, "Lcl Translation", "Y"), [0.0, 4.0], "Post-Extrapolation: {\nType: R\nRepetition: -1\n}");
    fbx.objects[2] = fbx.objects[2].replace(&(2 * SECOND).to_string(), &(1_000_000 * SECOND).to_string());
    assert_refused(fbx.open(), &["rig.FBX", "keys"]);
}

/// A texture: the input that it feeds, its two halves, and its properties.
type Texture<'a> = (&'a str, [[u8; 4]; 2], &'a [(&'a str, &'a str)]);

/// A unit square with a material. Its second set of UVs is the first one mirrored.
fn card(material: &[(&str, &str)], texture: Option<Texture>) -> Volume {
    let set = |(index, (name, uvs))| {
        let how = "MappingInformationType: \"ByPolygonVertex\"\nReferenceInformationType: \"Direct\"";
        let layer =
            format!("Layer: {index} {{\nLayerElement: {{\nType: \"LayerElementUV\"\nTypedIndex: {index}\n}}\n}}");
        format!("LayerElementUV: {index} {{\nName: \"{name}\"\n{how}\n{}}}\n{layer}\n", array("UV", uvs))
    };
    let sets = [("first", [0, 0, 1, 0, 1, 1, 0, 1]), ("second", [1, 0, 0, 0, 0, 1, 1, 1])];
    let faces = array("Vertices", [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0]) + &array("PolygonVertexIndex", [0, 1, 2, -4]);
    let (folder, mut fbx) =
        (Folder::new(), Fbx::new(&(faces + &String::from_iter(sets.into_iter().enumerate().map(set))), &[]));
    let material = fbx.add("Material", "", &format!("ShadingModel: \"lambert\"\n{}", properties(material)), MODEL);
    if let Some((input, colors, placement)) = texture {
        folder.write("a.png", halves(colors));
        let texture = fbx.add("Texture", "", &format!("RelativeFilename: \"a.png\"\n{}", properties(placement)), 0);
        fbx.feed(texture, material, input);
    }
    voxelize(&folder.write("card.fbx", fbx.text()), 32, false).unwrap()
}

#[test]
fn a_texture_takes_its_uv_set_offset_scale_turn_and_wrap() {
    for (placement, expected) in [
        (&[][..], [RED, RED, BLUE, BLUE]),
        (&[("UVSet", "\"second\"")], [BLUE, BLUE, RED, RED]),
        (&[("Translation", "0.25,0,0")], [RED, BLUE, BLUE, RED]),
        (&[("Scaling", "2,1,1")], [RED, BLUE, RED, BLUE]),
        (&[("Rotation", "0,0,180")], [BLUE, BLUE, RED, RED]),
        (&[("Scaling", "2,1,1"), ("WrapModeU", "1")], [RED, BLUE, BLUE, BLUE]),
    ] {
        assert_eq!(stripes(&card(&[], Some(("DiffuseColor", [RED, BLUE], placement)))), expected, "{placement:?}");
    }
}

#[test]
fn transparency_is_read_as_each_program_writes_it() {
    let red = ("DiffuseColor", "1,0,0");
    for (transparency, alpha) in [
        (&[("TransparencyFactor", "1")][..], 255),
        (&[("TransparencyFactor", "1"), ("TransparentColor", "0.6,0.6,0.6")], 102),
        (&[("TransparencyFactor", "0.6")], 102),
        (&[("TransparencyFactor", "0.6"), ("TransparentColor", "1,0,0"), ("Opacity", "0.4")], 102),
    ] {
        assert_eq!(stripes(&card(&[transparency, &[red]].concat(), None))[0], [255, 0, 0, alpha], "{transparency:?}");
    }
    for (input, mask) in [("TransparentColor", [BLACK, CLEAR]), ("TransparencyFactor", [WHITE, BLACK])] {
        assert_eq!(stripes(&card(&[red], Some((input, mask, &[])))), [RED, RED, CLEAR, CLEAR], "{input}");
    }
}

#[test]
fn factors_multiply_the_diffuse_and_the_emissive_colour() {
    let found = |volume: Volume| (stripes(&volume)[0], emission_at(&volume, [0.1, 0.5, 0.0]));
    assert_eq!(found(card(&[("DiffuseColor", "1,0,0"), ("DiffuseFactor", "0.5")], None)), ([188, 0, 0, 255], None));
    let black = ("DiffuseColor", "0,0,0");
    let dim = [black, ("EmissiveColor", "0,0,1"), ("EmissiveFactor", "0.5")];
    assert_eq!(found(card(&dim, None)), ([0, 0, 188, 255], Some(255)));
    assert_eq!(found(card(&[black], Some(("EmissiveColor", [RED, BLACK], &[])))), (RED, Some(255)));
}

#[test]
fn a_mirrored_part_is_turned_the_right_way_out() {
    let [plain, mirrored] = ["1,1,1", "1,-1,1"].map(|scale| Fbx::wedge(&[("Lcl Scaling", scale)]).open().unwrap());
    assert!(plain.rest().triangles().iter().map(|&[a, b, c]| [a, c, b]).eq(mirrored.rest().triangles().to_vec()));
}
