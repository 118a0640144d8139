//! The server, through its socket.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};
use shellvox::View;
use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message, WebSocket};

use super::models::{nifti, view_traveller};
use super::{Copied, Image, Running, eventually, koi_folder, serve, serving, view, view_file};
use crate::support::blocks::{BLUE, RED, block, block_rig};
use crate::support::command::shellvox;
use crate::support::files::Folder;
use crate::support::gltf::arm;
use crate::support::models::pear_mesh;

pub struct Client {
    socket: WebSocket<TcpStream>,
    actions: u64,
}

/// The host with its port, and the path.
fn parts(address: &str) -> (&str, &str) {
    let rest = address.strip_prefix("http://").unwrap();
    rest.split_at(rest.find('/').unwrap())
}

fn stream(host: &str) -> TcpStream {
    let stream = TcpStream::connect(host).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(50))).unwrap();
    stream
}

impl Client {
    /// The error is the HTTP status.
    fn connect(address: &str, origin: &str) -> Result<Self, u16> {
        let (host, path) = parts(address);
        let mut request = format!("ws://{host}{path}socket").into_client_request().unwrap();
        request.headers_mut().insert("Origin", origin.parse().unwrap());
        match tungstenite::client(request, stream(host)) {
            Ok((socket, _)) => Ok(Self { socket, actions: 0 }),
            Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub fn sized(address: &str, size: [u32; 2]) -> Self {
        let mut client = Self::connect(address, &format!("http://{}", parts(address).0)).unwrap();
        client.act(json!({ "do": "resize", "size": size }));
        client
    }

    fn act(&mut self, action: Value) {
        self.socket.send(Message::text(action.to_string())).unwrap();
        self.actions += 1;
    }

    fn key(&mut self, name: &str) {
        self.act(json!({ "do": "key", "name": name }));
    }

    /// The next header and its pictures.
    fn receive(&mut self) -> (Value, Vec<u8>) {
        loop {
            let message = self.socket.read().unwrap();
            if let Message::Binary(bytes) = message {
                let (header, pictures) =
                    bytes[4..].split_at(u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize);
                return (serde_json::from_slice(header).unwrap(), pictures.to_vec());
            }
        }
    }

    /// Takes frames until every action has had its effect and `wanted` holds.
    fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> (Value, Vec<u8>) {
        loop {
            let (header, pictures) = self.receive();
            if header["frame"].is_object() {
                self.socket.send(Message::text("shown")).unwrap();
            }
            assert_ne!(header["status"]["notice"]["is_error"], true, "{}", header["status"]["notice"]);
            if header["status"]["actions"] == self.actions && wanted(&header) {
                return (header, pictures);
            }
        }
    }

    fn status(&mut self) -> Value {
        self.until(|_| true).0["status"].take()
    }

    /// The picture at rest, which must be the one that its command gives.
    fn settled(&mut self) -> (Copied, Image) {
        let (header, mut pictures) = self.until(|header| header["frame"]["lossless"] == true);
        let lengths: Vec<usize> = serde_json::from_value(header["frame"]["lengths"].clone()).unwrap();
        let strips = lengths.into_iter().map(|length| Image::decode(pictures.drain(..length).as_slice()));
        let pixels = strips.flat_map(|strip| strip.pixels).collect();
        let image = Image { size: serde_json::from_value(header["frame"]["size"].clone()).unwrap(), pixels };
        let command = Copied::new(header["status"]["command"].as_str().unwrap());
        assert!(command.render() == image, "{command:?}");
        (command, image)
    }

    fn is_closed(&mut self) -> bool {
        let error = std::iter::repeat_with(|| self.socket.read()).find_map(Result::err).unwrap();
        !matches!(error, tungstenite::Error::Io(error) if error.kind() == std::io::ErrorKind::WouldBlock)
    }
}

fn get(host: &str, path: &str) -> String {
    let (mut stream, mut response) = (stream(host), String::new());
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

fn set(name: &str, value: &str) -> Value {
    json!({ "do": "set", "name": name, "value": value })
}

#[test]
fn it_listens_on_loopback_and_admits_only_its_token_and_its_own_page() {
    let folder = koi_folder();
    let log = folder.path().join("log");
    let (_server, address) =
        Running::with_first_line(view(folder.path()).arg("--serve").stderr(std::fs::File::create(&log).unwrap()));
    let (host, path) = parts(&address);
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    let tunnel = format!("ssh -N -L {port}:{host} ");
    eventually("the tunnel is printed", || std::fs::read_to_string(&log).unwrap().contains(&tunnel).then_some(()));

    assert!(get(host, path).starts_with("HTTP/1.1 200") && get(host, path).contains("content-security-policy"));
    let wrong = format!("{}g/", &path[..path.len() - 2]);
    for path in ["/", "/page.js", "/rest.obj", &wrong] {
        assert!(get(host, path).starts_with("HTTP/1.1 403"), "{path}");
    }
    for file in ["rest.obj", "../rest.obj", "%2e%2e/rest.obj"] {
        assert!(get(host, &format!("{path}{file}")).starts_with("HTTP/1.1 404"), "{file}");
    }
    let origin = format!("http://{host}");
    assert!(Client::connect(&address, &origin).is_ok());
    assert_eq!(Client::connect(&format!("{origin}{wrong}"), &origin).err(), Some(403));
    for origin in ["http://example.com", "null", "http://127.0.0.1:1", &format!("{origin}.example.com")] {
        assert_eq!(Client::connect(&address, origin).err(), Some(403), "{origin}");
    }
}

#[test]
fn every_picture_at_rest_is_the_one_that_its_command_gives() {
    let folder = koi_folder();
    let (server, address) = serve(folder.path());
    let mut client = Client::sized(&address, [201, 131]);
    let mut pictures = vec![client.settled().1];
    let key = |name: &str| json!({ "do": "key", "name": name });
    let moves = [
        json!({ "do": "orbit", "by": [0.2, 0.1] }),
        json!({ "do": "pan", "by": [0.1, -0.05] }),
        json!({ "do": "zoom", "at": [0.6, 0.4], "by": 1.5 }),
        json!({ "do": "seek", "frame": 4.37 }),
    ];
    let keys = ["ArrowRight", "R", "7", "5", "1", "L", "N"].map(key);
    let settings = [set("exposure", "1.5"), set("tone", "filmic")];
    let views = View::ALL[1..].iter().map(|view| set("view", view.name()));
    for action in moves.into_iter().chain(keys).chain(settings).chain(views).chain([key("Enter")]) {
        client.act(action.clone());
        let (_, picture) = client.settled();
        assert!(!pictures.contains(&picture), "{action}");
        pictures.push(picture);
    }

    client.key("F12");
    let download = std::iter::repeat_with(|| client.receive()).find(|(header, _)| header["is"] == "download");
    assert!(Some(&Image::decode(&download.unwrap().1)) == pictures.last());
    server.comes_to_rest();
}

#[test]
fn a_traced_picture_converges_at_rest_to_the_one_that_its_command_gives() {
    let folder = koi_folder();
    let (server, address) = serve(folder.path());
    let mut client = Client::sized(&address, [33, 21]);
    let lit = client.settled().1;
    client.act(set("shading", "traced"));
    let (command, traced) = client.settled();
    assert!(traced != lit && command.flag("--samples") == "256");
    server.comes_to_rest();
}

#[test]
fn the_look_changes_live_and_the_command_follows_it() {
    let folder = koi_folder();
    crate::support::models::phantom().save(folder.path().join("scan.nii")).unwrap();
    let mut viewing = crate::support::command::shellvox();
    viewing.current_dir(&folder).args(["view", "scan.nii", "--backend", "cpu", "--serve", "0"]);
    let (_server, address) = Running::with_first_line(&mut viewing);
    let mut client = Client::sized(&address, [120, 100]);
    let (command, first) = client.settled();
    assert_eq!((command.flag("--look"), command.point("--up").round().z), ("ct", 1.0));
    let mut pictures = vec![first];
    for action in [
        set("look", "ct-skin"),
        set("window-level", "700.5"),
        set("window-width", "900"),
        set("density", "0.1"),
        set("look", "labels"),
        set("look", "ct-bone"),
    ] {
        client.act(action.clone());
        let (_, picture) = client.settled();
        assert!(!pictures.contains(&picture), "{action}");
        pictures.push(picture);
    }
}

#[test]
fn zoom_reaches_the_voxels_under_the_cursor_and_a_click_lists_their_segments() {
    let folder = koi_folder();
    // With one level, the shell keeps its thickness.
    let (_server, address) = Running::with_first_line(view(folder.path()).args(["--serve", "--level", "0"]));
    let mut client = Client::sized(&address, [200, 120]);
    client.settled();
    let entry = |client: &mut Client, at: [f64; 2]| {
        client.act(json!({ "do": "inspect", "at": at }));
        let rows: Vec<[String; 5]> = serde_json::from_value(client.status()["inspection"]["rows"].take()).unwrap();
        assert!(rows.is_sorted_by_key(|row| row[1].parse::<f64>().unwrap()));
        let last: Vec<f64> = rows.last().unwrap()[4].split(", ").map(|part| part.parse().unwrap()).collect();
        shellvox::glam::DVec3::from_slice(&last)
    };
    let before = entry(&mut client, [0.56, 0.52]);
    (0..40).for_each(|_| client.act(json!({ "do": "zoom", "at": [0.56, 0.52], "by": 1.3 })));
    // The same ray still leaves the model at the same voxel.
    assert!(entry(&mut client, [0.56, 0.52]).distance(before) < 0.5);

    let command =
        Copied::new(client.until(|header| header["status"]["sharp"] == true).0["status"]["command"].as_str().unwrap());
    let edge = shellvox::Volume::open("data/koi/koi.nrrd").unwrap().layout().voxel_edge();
    let height = 2.0 * command.point("--eye").distance(command.point("--target")) * 15_f64.to_radians().tan();
    assert!((3.0..5.0).contains(&(height / edge)), "{} voxels", height / edge);
}

#[test]
fn clients_that_stall_vanish_or_talk_nonsense_harm_no_other() {
    let folder = koi_folder();
    let (server, address) = serve(folder.path());
    let [mut stalled, mut vanished, mut good] = [(); 3].map(|()| Client::sized(&address, [160, 100]));
    for client in [&mut stalled, &mut vanished] {
        client.key("Space");
        (0..2000).for_each(|_| client.act(json!({ "do": "orbit", "by": [0.001, 0.0] })));
    }
    drop(vanished);
    let _mute = stream(parts(&address).0);
    for nonsense in [Message::text("{"), Message::binary(vec![1]), Message::text(" ".repeat(2000) + "{}")] {
        let mut client = Client::sized(&address, [16, 16]);
        client.socket.send(nonsense).unwrap();
        assert!(client.is_closed());
    }
    assert_eq!(good.settled().0.frame(), 1.0);
    // Nothing is drawn for the stalled client, though it plays, and it then gets frames of the present.
    server.comes_to_rest();
    stalled.key("End");
    let is_frame = |header: &Value| header["frame"].is_object();
    let stale = std::iter::repeat_with(|| stalled.receive().0).take_while(|header| header["status"]["actions"] != 2003);
    assert_eq!(stale.filter(is_frame).count(), 2);
    stalled.socket.send(Message::text("shown")).unwrap();
    assert_eq!(stalled.until(is_frame).0["status"]["timeline"]["frame"], 12.0);

    let origin = format!("http://{}", parts(&address).0);
    let crowd: Vec<_> = (0..7).map(|_| Client::connect(&address, &origin)).collect();
    assert_eq!(crowd.iter().map(|client| client.as_ref().err()).collect::<Vec<_>>()[5..], [None, Some(&503)]);
    drop(crowd);
    eventually("a seat is free", || Client::connect(&address, &origin).ok());
}

#[test]
fn sizes_and_numbers_are_bounded() {
    let folder = koi_folder();
    let (_server, address) = serve(folder.path());
    let mut client = Client::sized(&address, [u32::MAX, 1 << 24]);
    assert_eq!(client.until(|header| header["frame"]["lossless"] == true).0["frame"]["size"], json!([4096, 16]));
    client.key("1");
    let bookmark = client.status()["bookmark"].take();
    for size in [[0, 0], [64, 48]] {
        client.act(json!({ "do": "resize", "size": size }));
        for huge in [1e300, -1e300, 0.0] {
            for number in
                ["/orbit/target/x", "/orbit/basis/w", "/orbit/height", "/orbit/fov_degrees", "/orbit/pitch", "/frame"]
            {
                let mut bookmark = bookmark.clone();
                *bookmark.pointer_mut(number).unwrap() = json!(huge);
                client.act(json!({ "do": "resume", "bookmark": bookmark }));
            }
            for action in ["orbit", "pan"] {
                client.act(json!({ "do": action, "by": [huge, huge] }));
            }
            client.act(json!({ "do": "zoom", "at": [huge, -huge], "by": huge }));
            client.act(json!({ "do": "inspect", "at": [huge, huge] }));
            client.act(json!({ "do": "seek", "frame": huge }));
            client.act(json!({ "do": "rate", "fps": huge }));
            for name in ["exposure", "density", "tone", "samples", "size", "mesh"] {
                client.act(set(name, &huge.to_string()));
            }
            ["Space", "F12", "no such key"].into_iter().for_each(|key| client.key(key));
            client.status();
        }
    }
    client.act(set("exposure", "0"));
    ["Enter", "Home"].into_iter().for_each(|key| client.key(key));
    client.act(json!({ "do": "resize", "size": [160, 100] }));
    assert_eq!(client.settled().0.frame(), 1.0);
}

#[test]
fn a_rig_alone_lists_its_clips_and_plays_the_chosen_one() {
    let folder = Folder::new();
    let rig = folder.write("arm.glb", arm(&pear_mesh()).glb());
    let flags = "--resolution 32 --backend cpu --serve localhost:0".split(' ');
    let (_server, address) = Running::with_first_line(shellvox().arg("view").arg(rig).args(flags));
    let mut client = Client::sized(&address, [96, 64]);
    let status = client.status();
    let clips = status["panel"].as_array().unwrap().iter().find(|control| control["name"] == "clip").unwrap();
    assert_eq!(clips["choices"], json!([["still", "still"], ["bend", "bend"], ["twist", "twist"]]));
    assert_eq!(clips["value"], "bend");
    client.key("End");
    let bent = client.settled().1;
    client.act(set("clip", "twist"));
    assert_eq!(client.status()["timeline"]["range"], json!([0.0, 48.0]));
    client.key("End");
    let (command, twisted) = client.settled();
    assert!(command.flag("--clip") == "twist" && twisted != bent, "{command:?}");
}

#[test]
fn a_tick_hides_a_part_and_the_command_follows_it() {
    let folder = Folder::new();
    let blocks = [("Hat", block([0, 2, 0], [2, 3, 2]), RED), ("Head", block([0, 0, 0], [2, 2, 2]), BLUE)];
    let rig = folder.write("man.glb", block_rig(&blocks).glb());
    let flags = "--resolution 24 --backend cpu --serve localhost:0 --hide Head".split(' ');
    let (_server, address) = Running::with_first_line(shellvox().arg("view").arg(rig).args(flags));
    let mut client = Client::sized(&address, [96, 64]);
    let (command, hat) = client.settled();
    assert_eq!(command.flag("--hide"), "Head");
    client.act(set("show", "Head"));
    client.act(set("hide", "Hat"));
    let (command, head) = client.settled();
    assert!(command.flag("--hide") == "Hat" && head != hat, "{command:?}");
    client.act(set("hide", "no such part"));
    let status = client.status();
    let ticks = status["panel"].as_array().unwrap().iter().filter(|control| control["is"] == "part");
    assert_eq!(
        ticks.map(|tick| json!([tick["label"], tick["is_on"]])).collect::<Value>(),
        json!([["Hat", false], ["Head", true]])
    );
}

#[test]
fn the_direct_pipeline_and_tiling_disable_the_views_that_they_cannot_draw() {
    let folder = Folder::new();
    let mut direct = view_traveller(&folder, 2.0);
    direct.args(["--pipeline", "direct"]);
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n";
    let mut tiled = view_file(&nifti(&folder));
    tiled.arg("--mesh").arg(folder.write("triangle.obj", triangle)).args(["--mapping", "uv"]);
    for (mut command, views) in [(direct, "cage depth flipped parts tetrahedra"), (tiled, "coverage")] {
        let (_server, address) = serving(&mut command);
        let mut client = Client::sized(&address, [0, 0]);
        views.split(' ').for_each(|view| client.act(set("view", view)));
        let status = client.status();
        let list = status["panel"].as_array().unwrap().iter().find(|control| control["name"] == "view").unwrap();
        assert!(list["disabled"].as_object().unwrap().keys().eq(views.split(' ')), "{list}");
        assert_eq!(list["value"], "model");
    }
}
