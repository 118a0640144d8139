//! Reads FBX and Collada rigs that are written out here.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use shellvox::glam::DVec3;
use shellvox::{Animation, Result, Volume, Voxelization};

use crate::support::files::{Folder, assert_refused};
use crate::support::models::{assert_posed, wedge};
use crate::support::mutation::assert_rig_mutants_are_read_or_blamed;
use crate::support::voxels::values;

fn coordinates(separator: &str, scale: f64) -> String {
    wedge()
        .positions()
        .iter()
        .flat_map(DVec3::to_array)
        .map(|n| (n * scale).to_string())
        .collect::<Vec<_>>()
        .join(separator)
}

/// The wedge has a pre-rotation of 90° about x, and turns 180° about z in a second.
fn fbx() -> String {
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{ FBXVersion: 7400 }}
Objects: {{
Geometry: 1, "Geometry::", "Mesh" {{
Vertices: *12 {{ a: {} }}
PolygonVertexIndex: *7 {{ a: 0,2,-2,0,1,3,-3 }}
}}
Model: 2, "Model::Wedge", "Mesh" {{ Properties70: {{
P: "RotationActive", "bool", "", "",1
P: "PreRotation", "Vector3D", "Vector", "",90,0,0
P: "Lcl Translation", "Lcl Translation", "", "A",1000,0,0
P: "Lcl Rotation", "Lcl Rotation", "", "A+",0,0,0
}} }}
AnimationStack: 3, "AnimStack::Turn", "" {{ Properties70: {{
P: "LocalStart", "KTime", "Time", "",0
P: "LocalStop", "KTime", "Time", "",46186158000
}} }}
AnimationLayer: 4, "AnimLayer::Base", "" {{ }}
AnimationCurveNode: 5, "AnimCurveNode::R", "" {{ }}
AnimationCurve: 6, "AnimCurve::", "" {{
KeyTime: *2 {{ a: 0,46186158000 }}
KeyValueFloat: *2 {{ a: 0,180 }}
KeyAttrFlags: *1 {{ a: 4 }}
KeyAttrDataFloat: *4 {{ a: 0,0,0,0 }}
KeyAttrRefCount: *1 {{ a: 2 }}
}}
}}
Connections: {{
C: "OO",2,0
C: "OO",1,2
C: "OO",4,3
C: "OO",5,4
C: "OP",5,2, "Lcl Rotation"
C: "OP",6,5, "d|Z"
}}
"#,
        coordinates(",", 1.0)
    )
}

#[test]
fn an_fbx_pre_rotation_comes_after_the_keys() {
    let folder = Folder::new();
    let rig = Animation::open(folder.write("wedge.FBX", fbx())).unwrap();
    assert_eq!((&*rig.clips()[0].name, rig.span(), rig.rest().triangles().len()), ("Turn", [0.0, 1.0], 3));
    for (time, turn) in [(0.0, 0.0), (0.25, FRAC_PI_4), (1.0, PI)] {
        assert_posed(&rig.mesh_at(time).unwrap(), &wedge(), |at| {
            at.rotate_z(turn).rotate_x(FRAC_PI_2) + DVec3::X * 1000.0
        });
    }
    assert_refused(Animation::open(folder.write("cut.fbx", &fbx()[..170])), &["cut.fbx", "FBX"]);
    assert_rig_mutants_are_read_or_blamed("wedge.fbx", fbx().as_bytes(), 400);
}

/// [`fbx`] with a second wedge, both under a group of this kind and with these properties.
fn grouped_fbx(kind: &str, of_group: &str, of_second: &str) -> Result<Animation> {
    let objects = format!(
        r#"Model: 7, "Model::Group", "{kind}" {{ Properties70: {{
{of_group}
}} }}
NodeAttribute: 8, "NodeAttribute::", "{kind}" {{ }}
Model: 9, "Model::Second", "Mesh" {{ Properties70: {{
{of_second}
}} }}
AnimationStack: 3"#
    );
    let connections = [(7, 0), (8, 7), (2, 7), (9, 7), (1, 9)].map(|(from, to)| format!(r#"C: "OO",{from},{to}"#));
    let text = fbx().replace("AnimationStack: 3", &objects).replace(r#"C: "OO",2,0"#, &connections.join("\n"));
    Animation::open(Folder::new().write("group.fbx", text))
}

#[test]
fn fbx_leaves_out_hidden_groups_and_coarser_levels_of_detail() {
    let (hidden, apart) = (
        r#"P: "Visibility", "Visibility", "", "A",0"#,
        r#"P: "Visibility Inheritance", "Visibility Inheritance", "", "",0"#,
    );
    // The first wedge stands at x = 1,000, and the second at the origin.
    let shown = |rig: Result<Animation>| rig.unwrap().rest().bounds();
    let both = shown(grouped_fbx("Null", "", ""));
    assert!(both.min.x < 500.0 && both.max.x > 500.0);
    assert!(shown(grouped_fbx("LodGroup", "", "")).min.x > 500.0);
    assert!(shown(grouped_fbx("Null", hidden, apart)).max.x < 500.0);
    assert_refused(grouped_fbx("Null", hidden, ""), &["group.fbx", "hidden"]);
}

fn source(id: &str, kind: &str, stride: usize, items: &str) -> String {
    format!(
        r#"<source id="{id}"><{kind}_array>{items}</{kind}_array><technique_common><accessor stride="{stride}"/></technique_common></source>"#
    )
}

fn inputs(prefix: &str, semantics: &[&str]) -> String {
    let input = |(offset, name)| format!(r##"<input semantic="{name}" source="#{prefix}{name}" offset="{offset}"/>"##);
    semantics.iter().enumerate().map(input).collect()
}

/// One number with keys at 0 and 2 s. Its handles make a curve that is at 1/8 of its rise halfway.
fn channel(id: &str, target: &str, kind: &str, [from, to]: [f64; 2]) -> String {
    let (third, names) = (2.0 / 3.0, ["INPUT", "OUTPUT", "INTERPOLATION", "IN_TANGENT", "OUT_TANGENT"]);
    let handles = [format!("0 0 {} {from}", 2.0 * third), format!("{third} {from} 0 0")];
    let items = ["0 2", &format!("{from} {to}"), &format!("{kind} {kind}"), &handles[0], &handles[1]];
    let sources = names.iter().zip(items).zip([1, 1, 1, 2, 2]).map(|((name, items), stride)| {
        source(&format!("{id}{name}"), if *name == "INTERPOLATION" { "Name" } else { "float" }, stride, items)
    });
    let (sources, inputs) = (sources.collect::<String>(), inputs(id, &names));
    format!(
        r##"<animation id="{id}">{sources}<sampler id="{id}s">{inputs}</sampler><channel source="#{id}s" target="{target}"/></animation>"##
    )
}

/// A red wedge that can double in size, skinned to one joint. The libraries are out of the schema's order.
fn collada() -> String {
    let geometry = |id: &str, scale| {
        format!(
            r##"<geometry id="{id}"><mesh>{}<vertices id="{id}VERTEX">{}</vertices>
<polylist material="m">{}<vcount>3 4</vcount><p>0 2 1 0 1 3 2</p></polylist></mesh></geometry>"##,
            source(&format!("{id}POSITION"), "float", 3, &coordinates(" ", scale)),
            inputs(id, &["POSITION"]),
            inputs(id, &["VERTEX"]),
        )
    };
    let morph = source("MORPH_TARGET", "IDREF", 1, "big") + &source("MORPH_WEIGHT", "float", 1, "0");
    let skin = source("JOINT", "Name", 1, "bone")
        + &source("INV_BIND_MATRIX", "float", 16, "1 0 0 -1 0 1 0 0 0 0 1 0 0 0 0 1")
        + &source("WEIGHT", "float", 1, "0.98");
    let channels = [
        channel("spin", "b/turn.ANGLE", "LINEAR", [0.0, 360.0]),
        channel("hop", "b/place.Z", "STEP", [0.0, 5.0]),
        channel("grow", "MORPH_WEIGHT(0)", "BEZIER", [0.0, 1.0]),
    ];
    let clip = |id| {
        format!(r##"<animation_clip name="{id}" start="0" end="2"><instance_animation url="#{id}"/></animation_clip>"##)
    };
    format!(
        r##"<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.0"><asset><up_axis>Z_UP</up_axis></asset>
<scene><instance_visual_scene url="#s"/></scene>
<library_visual_scenes><visual_scene id="s">
<node id="b" sid="bone"><translate sid="place">1 0 0</translate><rotate sid="turn">0 0 1 0</rotate></node>
<node><translate>9 9 9</translate><instance_controller url="#skin"><skeleton>#b</skeleton>
<instance_material symbol="m" target="#red"/></instance_controller></node></visual_scene></library_visual_scenes>
<library_materials><material id="red"><instance_effect url="#e"/></material></library_materials>
<library_effects><effect id="e"><diffuse><color>1 0 0 1</color></diffuse></effect></library_effects>
<library_geometries>{}{}</library_geometries><library_controllers>
<controller id="morph"><morph source="#small">{morph}<targets>{}</targets></morph></controller>
<controller id="skin"><skin source="#morph">{skin}<joints>{}</joints>
<vertex_weights>{}<vcount>1 1 1 1</vcount><v>0 0 0 0 0 0 0 0</v></vertex_weights></skin></controller></library_controllers>
<library_animations>{}</library_animations><library_animation_clips>{}</library_animation_clips></COLLADA>"##,
        geometry("small", 1.0),
        geometry("big", 2.0),
        inputs("", &["MORPH_TARGET", "MORPH_WEIGHT"]),
        inputs("", &["JOINT", "INV_BIND_MATRIX"]),
        inputs("", &["JOINT", "WEIGHT"]),
        channels.concat(),
        ["spin", "hop", "grow"].map(clip).concat(),
    )
}

fn open_collada(text: &str) -> Result<Animation> {
    Animation::open(Folder::new().write("wedge.dae", text))
}

#[test]
fn collada_channels_turn_step_and_morph() {
    let rig = open_collada(&collada()).unwrap();
    let at = |clip, time| rig.clone().with_clip(clip).unwrap().mesh_at(time).unwrap();
    assert_posed(rig.rest(), &wedge(), |at| at);
    assert_posed(&at("spin", 1.25), &wedge(), |at| (at - DVec3::X).rotate_z(1.25 * PI) + DVec3::X);
    assert_posed(&at("hop", 1.99), &wedge(), |at| at);
    assert_posed(&at("hop", 2.0), &wedge(), |at| at + DVec3::Z * 5.0);
    assert_posed(&at("grow", 1.0), &wedge(), |at| at * 1.125);
    let volume = Volume::from_mesh_file(Folder::new().write("a.dae", collada()), &Voxelization::default()).unwrap();
    assert!(values(&volume).chunks(4).find(|voxel| voxel[3] > 0.0).unwrap() == [255.0, 0.0, 0.0, 255.0]);
}

#[test]
fn broken_collada_is_refused_with_its_line() {
    for (right, wrong, parts) in [
        ("0 1 3 2</p>", "0 1 9 2</p>", ["line 10", "vertex 9"]),
        ("<vcount>3 4", "<vcount>3 5", ["line 10", "<vcount>"]),
        ("url=\"#skin\"", "url=\"other.dae#skin\"", ["line 5", "not in this file"]),
        (">1 0 0</translate>", ">1 x 0</translate>", ["line 4", "\"x\""]),
        ("</COLLADA>", "", ["wedge.dae", "XML"]),
        ("<asset>", &"<a>".repeat(100_000), ["wedge.dae", "nested"]),
    ] {
        assert_refused(open_collada(&collada().replace(right, wrong)), &parts);
    }
    assert_rig_mutants_are_read_or_blamed("wedge.dae", collada().as_bytes(), 1500);
}
