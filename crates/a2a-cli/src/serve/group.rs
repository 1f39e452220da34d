//! Process groups and signals, as far as the platform has them.

#[cfg(not(unix))]
pub(super) use self::other::*;
#[cfg(unix)]
pub(super) use self::unix::*;

#[cfg(unix)]
mod unix {
    use std::io;

    use nix::sys::signal::{Signal, killpg};
    use nix::unistd::Pid;
    use tokio::process::{Child, Command};
    use tokio::signal::unix::{SignalKind, signal};

    /// A program and all that it starts. Dropping it kills them.
    pub(crate) struct Group(Option<Pid>);

    impl Group {
        pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            let child = command.process_group(0).spawn()?;
            let leader = child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw);
            Ok((child, Self(leader)))
        }

        pub(crate) fn ask_to_end(&self) {
            self.0.map(|group| killpg(group, Signal::SIGTERM));
        }

        /// Only once, since the id may be reused after that.
        pub(crate) fn kill(&mut self) {
            self.0.take().map(|group| killpg(group, Signal::SIGKILL));
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            self.kill();
        }
    }

    /// Waits for the next signal to stop.
    pub(crate) fn stop_signals() -> io::Result<impl AsyncFnMut()> {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        Ok(async move || {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }
}

/// Without groups only the program itself is ended, when its `Child` is dropped.
#[cfg(not(unix))]
mod other {
    use std::io;

    use tokio::process::{Child, Command};

    pub(crate) struct Group;

    impl Group {
        pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            Ok((command.kill_on_drop(true).spawn()?, Self))
        }

        pub(crate) fn ask_to_end(&self) {}

        pub(crate) fn kill(&mut self) {}
    }

    pub(crate) fn stop_signals() -> io::Result<impl AsyncFnMut()> {
        Ok(async || drop(tokio::signal::ctrl_c().await))
    }
}
