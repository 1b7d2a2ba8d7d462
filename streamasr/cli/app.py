"""The list of commands. Only the one that is run is imported."""

from collections.abc import Sequence

from cyclopts import App, Group, Parameter

from streamasr import __version__

_COMMANDS = {
    "Live": {
        "demo": "Try it on a bundled conversation.",
        "listen": "Recognize a microphone, and publish events.",
        "kiosk": "Listen unattended, as a service.",
        "dashboard": "Show captions and topics in a browser.",
        "serve": "Recognize for Vosk's clients and Home Assistant.",
    },
    "Recordings": {
        "transcribe": "Write their text or subtitles.",
        "index": "Make them searchable.",
        "search": "Find where something was said.",
        "align": "Time an existing transcript.",
        "score": "Measure error rates.",
    },
    "Setting up": {
        "devices": "List and check the microphones.",
        "download": "Fetch and compile the models now.",
        "enroll": "Learn a talker's voice.",
        "lm": "Build a language model from text.",
        "keys": "Make keys for publishing to other machines.",
    },
}
_MODULES = {"demo": "demonstration"}  # the others have their command's name


def command_line(arguments: Sequence[str]) -> App:
    """A command's own help is its docstring, which the list of commands would have to import."""
    root = App(
        name="streamasr",
        help="Real-time speech recognition and topic spotting for distant microphones.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        print_error=False,
        exit_on_error=False,
        result_action="return_value",
    )
    for title, commands in _COMMANDS.items():
        group = Group.create_ordered(title)
        for place, (name, summary) in enumerate(commands.items()):
            path = f"streamasr.cli.{_MODULES.get(name, name)}:{name}"
            root.command(path, name, help=None if name in arguments else summary, group=group, sort_key=place)
    root["--help"].group = root["--version"].group = Group.create_ordered("Options")
    return root


def app(arguments: Sequence[str]) -> int:
    """Runs a command, and returns its exit status."""
    return command_line(arguments)(arguments) or 0
