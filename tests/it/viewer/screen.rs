//! An X server with no screen, and a user in front of it.

use std::path::Path;
use std::process::Command;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, ImageFormat, PropMode, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent,
    WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::{Image, Running, eventually};

const SIZE: [u16; 2] = [1100, 800];

pub struct Screen {
    connection: RustConnection,
    pub name: String,
    _server: Running,
}

impl Screen {
    pub fn new() -> Self {
        let mode = format!("{}x{}x24", SIZE[0], SIZE[1]);
        let (_server, number) =
            Running::with_first_line(Command::new("Xvfb").args(["-displayfd", "1", "-noreset", "-screen", "0", &mode]));
        let name = format!(":{number}");
        Self { connection: x11rb::connect(Some(&name)).unwrap().0, name, _server }
    }

    /// What a program prints, if it succeeds.
    fn run(&self, program: &str, words: &str) -> Option<String> {
        let output = Command::new(program).args(words.split(' ')).env("DISPLAY", &self.name).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
    }

    #[track_caller]
    pub fn xdotool(&self, words: &str) -> String {
        self.run("xdotool", words).expect(words)
    }

    /// Waits for a window whose title starts so, and gives it the keyboard.
    pub fn window(&self, title: &str) -> u32 {
        let found = eventually("the window opens", || self.run("xdotool", &format!("search --name ^{title}")));
        self.xdotool(&format!("windowfocus --sync {found}"));
        found.parse().unwrap()
    }

    pub fn clipboard(&self) -> Option<String> {
        self.run("xclip", "-o -selection clipboard")
    }

    pub fn image(&self) -> Image {
        let root = self.connection.setup().roots[0].root;
        let request = self.connection.get_image(ImageFormat::Z_PIXMAP, root, 0, 0, SIZE[0], SIZE[1], !0);
        let bytes = request.unwrap().reply().unwrap().data;
        Image { size: SIZE.map(u32::from), pixels: bytes.chunks(4).map(|bgr| [bgr[2], bgr[1], bgr[0]]).collect() }
    }

    /// Drops a file on a window as a file manager does, by the XDND protocol.
    pub fn drop_file(&self, window: u32, file: &Path) {
        let x = &self.connection;
        let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let (source, root) = (x.generate_id().unwrap(), x.setup().roots[0].root);
        x.create_window(0, source, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &Default::default()).unwrap();
        x.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
        let send = |kind: &str, words: [u32; 5]| {
            let message = ClientMessageEvent::new(32, window, atom(kind), words);
            x.send_event(false, window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
        };
        send("XdndEnter", [source, 5 << 24, atom("text/uri-list"), 0, 0]);
        send("XdndPosition", [source, 0, 100 << 16 | 100, 0, atom("XdndActionCopy")]);
        let request = eventually("the window asks for the file's name", || match x.poll_for_event().unwrap()? {
            Event::SelectionRequest(request) => Some(request),
            _ => None,
        });
        let list = format!("file://{}\r\n", file.display());
        x.change_property8(PropMode::REPLACE, window, request.property, request.target, list.as_bytes()).unwrap();
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            requestor: window,
            selection: request.selection,
            target: request.target,
            property: request.property,
            ..Default::default()
        };
        x.send_event(false, window, EventMask::NO_EVENT, answer).unwrap();
        send("XdndDrop", [source, 0, 0, 0, 0]);
    }
}
