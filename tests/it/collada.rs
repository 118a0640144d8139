//! Reads Collada rigs that are written out here.

use std::f64::consts::PI;

use shellvox::glam::DVec3;
use shellvox::{Animation, Result, Volume, Voxelization};

use crate::support::files::{Folder, assert_refused};
use crate::support::models::{assert_posed, wedge};
use crate::support::mutation::assert_rig_mutants_are_read_or_blamed;
use crate::support::textures::{BLACK, BLUE, CLEAR, RED, WHITE, emission_at, halves, stripes};
use crate::support::voxels::{values, voxelize};
use crate::support::warnings::with_warnings;

fn coordinates(scale: f64) -> String {
    wedge().positions().iter().flat_map(DVec3::to_array).map(|number| format!("{} ", number * scale)).collect()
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
            source(&format!("{id}POSITION"), "float", 3, &coordinates(scale)),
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
fn channels_turn_step_and_morph() {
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
fn a_broken_file_is_refused_with_its_line() {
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

#[test]
fn hermite_keys_follow_their_tangents_and_unread_keys_are_named() {
    // The value's tangents are 0, and the time's are even, so a quarter of the way it has risen by 5/32.
    let text = collada().replace("BEZIER", "HERMITE");
    let text =
        text.replace(&format!("0 0 {} 0", 4.0 / 3.0), "2 0 2 0").replace(&format!("{} 0 0 0", 2.0 / 3.0), "2 0 2 0");
    let (rig, warnings) = with_warnings(|| open_collada(&text).unwrap());
    assert_posed(&rig.with_clip("grow").unwrap().mesh_at(0.5).unwrap(), &wedge(), |at| at * (1.0 + 5.0 / 32.0));
    assert_eq!(warnings, "");
    let text = collada().replace("BEZIER", "BSPLINE").replace("b/place.Z", "e/diffuse.R");
    let text = text.replace("<sampler ", r#"<sampler post_behavior="CYCLE" "#);
    let (_, warnings) = with_warnings(|| open_collada(&text).unwrap());
    assert!(["B-spline", "e/diffuse.R", "cycle"].iter().all(|named| warnings.contains(named)), "{warnings}");
}

/// A geometry of these positions and primitives. Its sources have the same ids as any other's. Its first set of UVs is
/// x and y, and its second is that mirrored, for a unit square.
fn geometry(id: &str, positions: &str, primitives: &str) -> String {
    let sources = [("POSITION", 3, positions), ("first", 2, "0 0 1 0 1 1 0 1"), ("second", 2, "1 0 0 0 0 1 1 1")];
    let sources = sources.map(|(id, stride, items)| source(id, "float", stride, items)).concat();
    let vertices = format!(r#"<vertices id="VERTEX">{}</vertices>"#, inputs("", &["POSITION"]));
    format!(r#"<geometry id="{id}"><mesh>{sources}{vertices}{primitives}</mesh></geometry>"#)
}

fn primitive(kind: &str, lists: &str) -> String {
    let set = |set, id| format!(r##"<input semantic="TEXCOORD" source="#{id}" offset="0" set="{set}"/>"##);
    let inputs = inputs("", &["VERTEX"]) + &set(0, "first") + &set(1, "second");
    format!(r#"<{kind} material="m">{inputs}{lists}</{kind}>"#)
}

/// With no `<scene>`, as some exporters write it.
fn document(libraries: &str, nodes: &str) -> String {
    let scenes = format!("<library_visual_scenes><visual_scene>{nodes}</visual_scene></library_visual_scenes>");
    format!("<COLLADA><library>{libraries}</library>{scenes}</COLLADA>")
}

fn wedge_geometry() -> String {
    geometry("g", &coordinates(1.0), &primitive("triangles", "<p>0 2 1 0 1 3</p>"))
}

/// One that holds the geometry `g`.
fn node(content: &str) -> String {
    format!(r##"<node>{content}<instance_geometry url="#g"/></node>"##)
}

#[test]
fn a_look_at_a_skew_and_a_mirror_place_a_mesh() {
    let placed = |transform| open_collada(&document(&wedge_geometry(), &node(transform))).unwrap().rest().clone();
    assert_posed(&placed("<lookat>5 0 0 0 0 0 0 1 0</lookat>"), &wedge(), |at| DVec3::new(5.0 + at.z, at.y, -at.x));
    assert_posed(&placed("<skew>45 0 1 0 1 0 0</skew>"), &wedge(), |at| at + DVec3::X * at.y);
    assert_eq!(placed("<scale>1 -1 1</scale>").triangles(), [[0, 1, 2], [0, 3, 1]]);
}

#[test]
fn shared_ids_hidden_nodes_and_what_is_no_mesh_change_nothing() {
    let others = geometry("far", &coordinates(9.0), &primitive("lines", "<p>0 1</p>"))
        + r##"<geometry id="hull"><convex_mesh convex_hull_of="#g"/></geometry><camera id="c"/>"##;
    let hidden = node("<extra><technique><visibility>0</visibility></technique></extra>");
    let nodes =
        node("") + &hidden + r##"<node id="g"><instance_camera url="#c"/><instance_geometry url="#hull"/></node>"##;
    let (rig, warnings) = with_warnings(|| open_collada(&document(&(wedge_geometry() + &others), &nodes)).unwrap());
    assert_posed(rig.rest(), &wedge(), |at| at);
    assert!(warnings.contains("convex hulls"), "{warnings}");
    assert_refused(open_collada(&document(&wedge_geometry(), &hidden)), &["wedge.dae", "hidden"]);
    let convex = wedge_geometry().replace("mesh>", "convex_mesh>");
    assert_posed(open_collada(&document(&convex, &node(""))).unwrap().rest(), &wedge(), |at| at);
}

#[test]
fn strips_and_faces_with_holes_keep_their_area_and_their_side() {
    let positions = "0 0 0 5 0 0 5 4 0 0 4 0 1 1 0 2 1 0 2 3 0 1 3 0 3 1 0 4 1 0 4 2 0";
    for (kind, lists, area) in [
        ("tristrips", "<p>0 1 3 2</p>", 20.0),
        ("polygons", "<ph><p>0 1 2 3</p><h>4 5 6 7</h><h>10 9 8</h></ph>", 17.5),
        ("polygons", "<ph><p>3 2 1 0</p><h>4 5 6 7</h></ph>", -18.0),
    ] {
        let rig = open_collada(&document(&geometry("g", positions, &primitive(kind, lists)), &node(""))).unwrap();
        let signed_area = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|corner| rig.rest().positions()[corner as usize]);
            0.5 * (b - a).cross(c - a).z
        };
        assert_eq!(rig.rest().triangles().iter().map(signed_area).sum::<f64>(), area, "{lists}");
    }
}

#[test]
fn too_many_copies_of_a_mesh_are_refused() {
    let large = geometry("g", &"0 0 0 ".repeat(10_000), &primitive("triangles", "<p>0 1 2</p>"));
    assert_refused(open_collada(&document(&large, &node("").repeat(1000))), &["wedge.dae", "counting every copy"]);
}

const TEXTURE: &str = r#"<texture texture="sampler" texcoord="first"/>"#;

/// A unit square with a shader. Its sampler has more to say, and a picture of two halves.
fn card(shader: &str, sampler: &str, colors: [[u8; 4]; 2]) -> Volume {
    let square = geometry("g", "0 0 0 1 0 0 1 1 0 0 1 0", &primitive("polygons", "<p>0 1 2 3</p>"));
    let libraries = format!(
        r##"{square}<image id="i"><init_from><ref>a%20b.png</ref></init_from></image>
<material id="paint"><instance_effect url="#e"/></material><effect id="e">
<newparam sid="sampler"><sampler2D><instance_image url="#i"/>{sampler}</sampler2D></newparam>
<newparam sid="red"><float4>1 0 0 1</float4></newparam>{shader}</effect>"##
    );
    let nodes = r##"<node><instance_geometry url="#g"><instance_material symbol="m" target="#paint">
<bind_vertex_input semantic="second" input_set="1"/></instance_material></instance_geometry></node>"##;
    let folder = Folder::new();
    folder.write("a b.png", halves(colors));
    voxelize(&folder.write("card.dae", document(&libraries, nodes)), 32, false).unwrap()
}

#[test]
fn a_texture_takes_its_uv_set_placement_and_wrap() {
    let twice = TEXTURE.replace("/>", "><extra><repeatU>2</repeatU></extra></texture>");
    for (texture, sampler, expected) in [
        (TEXTURE, "", [RED, RED, BLUE, BLUE]),
        (&TEXTURE.replace("first", "second"), "", [BLUE, BLUE, RED, RED]),
        (&twice, "", [RED, BLUE, RED, BLUE]),
        (&twice, "<wrap_s>MIRROR</wrap_s>", [RED, BLUE, BLUE, RED]),
    ] {
        let volume = card(&format!("<diffuse>{texture}</diffuse>"), sampler, [RED, BLUE]);
        assert_eq!(stripes(&volume), expected, "{texture} {sampler}");
    }
}

#[test]
fn transparency_follows_its_mode() {
    let alphas = |mode: &str, value: &str, factor: f64, colors| {
        let shader = format!(
            r#"<diffuse><param ref="red"/></diffuse><transparent {mode}>{value}</transparent>
<transparency><float>{factor}</float></transparency>"#
        );
        let [[red, .., left], .., [.., right]] = stripes(&card(&shader, "", colors));
        assert_eq!(red, 255);
        [left, right]
    };
    let (by_alpha, by_color) = (r#"opaque="A_ONE""#, r#"opaque="RGB_ZERO""#);
    assert_eq!(alphas(by_alpha, "<color>0 0 0 0.8</color>", 0.5, [WHITE; 2]), [102; 2]);
    assert_eq!(alphas(by_color, "<color>0.4 0.4 0.4 1</color>", 0.5, [WHITE; 2]), [204; 2]);
    assert_eq!(alphas("", "<color>1 1 1 1</color>", 0.0, [WHITE; 2]), [255; 2]);
    assert_eq!(alphas(by_alpha, TEXTURE, 1.0, [BLACK, CLEAR]), [255, 0]);
    assert_eq!(alphas(by_color, TEXTURE, 1.0, [BLACK, WHITE]), [255, 0]);
}

#[test]
fn a_constant_shader_is_its_emission() {
    for emission in ["<color>0 0 1 1</color>", TEXTURE] {
        let volume = card(&format!("<constant><emission>{emission}</emission></constant>"), "", [BLUE, BLACK]);
        assert_eq!((stripes(&volume)[0], emission_at(&volume, [0.1, 0.5, 0.0])), (BLUE, Some(255)));
    }
}
