"""Generates clients from a contract and builds the examples. Builders return commands by name."""

import json
import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from rednines.server.programs import install
from tests.slow.contract.tools import CONTRACT_PATH, OPENAPI, run
from tests.support.programs import not_run, require
from tests.support.servers import BIN

EXAMPLES = OPENAPI / "examples"
DRIVERS = Path(__file__).with_name("drivers")
_GENERATOR = files("openapi_generator_cli") / "openapi-generator.jar"
# These programs end before the optimising compiler would pay off.
_QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def python(folder, contract=CONTRACT_PATH, examples=EXAMPLES):
    generate = [BIN / "openapi-python-client", "generate", "--fail-on-warning", "--meta", "none"]
    run(*generate, "--path", contract, "--output-path", "rednines_client", cwd=folder)
    sources = [examples / "play.py", DRIVERS / "drive.py"]
    return {source.stem: [sys.executable, shutil.copy(source, folder)] for source in sources}


def typescript(node, name, contract=CONTRACT_PATH, examples=EXAMPLES):
    """Run both TypeScript generators, and compile the examples of both with strict `tsc`."""
    folder = shutil.copytree(examples, node.folder / name)
    for file in (
        DRIVERS / "drive.js",
        EXAMPLES / "openapi-ts.config.js",
        EXAMPLES / "tsconfig.json",
    ):
        shutil.copy(file, folder)
    node.run("openapi-typescript", contract, "--output", folder / "rednines.d.ts")
    node.run("openapi-ts", "--input", contract, "--no-log-file", cwd=folder)
    node.run("tsc", "--project", folder)
    return {path.stem: [require("node"), path] for path in folder.glob("*.js")}


def generate(language, folder, contract=CONTRACT_PATH, examples=EXAMPLES):
    """Runs the documented command, which writes to `rednines/`. Returns the generator's log."""
    arguments = ["-c", examples / f"{language}.yaml", "-i", contract, "-o", "rednines"]
    return run(require("java"), *_QUICK_JVM, "-jar", _GENERATOR, "generate", *arguments, cwd=folder)


def go(folder, contract=CONTRACT_PATH, examples=EXAMPLES):
    generate("go", folder, contract, examples)
    for source in (examples / "play.go", DRIVERS / "drive.go"):
        (folder / source.stem).mkdir()
        shutil.copy(source, folder / source.stem)
    # Not the one on PATH, which may be too old: Debian 12 has Go 1.19.
    compiler, offline = _conda("go-nocgo") / "go", {"GOPROXY": "off", "GOTOOLCHAIN": "local"}
    run(compiler, "mod", "init", "example", cwd=folder, **offline)
    run(
        compiler, "build", "-o", "bin/", "./play", "./drive", cwd=folder, CGO_ENABLED="0", **offline
    )
    return {path.name: [path] for path in (folder / "bin").iterdir()}


def java(folder, contract=CONTRACT_PATH, examples=EXAMPLES):
    """Build against the generator's jar, whose Jackson has the time module that Debian lacks."""
    generate("java", folder, contract, examples)
    path = os.pathsep.join(map(str, [folder, _GENERATOR, _jar("geronimo-annotation-1.3-spec")]))
    sources = [*folder.glob("rednines/src/main/**/*.java"), examples / "Play.java"]
    options = ["-proc:none", "-encoding", "UTF-8", "-cp", path, "-d", folder]
    run(require("javac"), *_quick_compiler(), *options, *sources, DRIVERS / "Echo.java")
    return {name.lower(): [*_java(path), name] for name in ("Play", "Echo")}


def kotlin(folder):
    """Build only the models and their serializer. The rest needs OkHttp 4, and Debian has 3."""
    package, compiler = (
        folder / "rednines/src/main/kotlin/rednines",
        _conda("kotlin").parent / "libexec/kotlin/bin/kotlinc",
    )
    sources = [package / "models", package / "infrastructure/Serializer.kt", DRIVERS / "Echo.kt"]
    sources += package.glob("infrastructure/*Adapter.kt")
    gson, jar = _jar("gson"), folder / "echo.jar"
    run(
        compiler,
        *_quick_compiler(),
        "-nowarn",
        "-include-runtime",
        "-cp",
        gson,
        "-d",
        jar,
        *sources,
    )
    return {"echo": [*_java(f"{jar}{os.pathsep}{gson}"), "EchoKt"]}


def dart(folder, contract=CONTRACT_PATH, examples=EXAMPLES):
    generate("dart", folder, contract, examples)
    roots = {"rednines": folder / "rednines/lib"}
    for stand_in in DRIVERS.glob("dart/*.dart"):
        roots[stand_in.stem] = folder / stand_in.stem
        roots[stand_in.stem].mkdir()
        shutil.copy(stand_in, roots[stand_in.stem])
    packages = [{"name": name, "rootUri": f"{root.as_uri()}/"} for name, root in roots.items()]
    (folder / "packages.json").write_text(json.dumps({"configVersion": 2, "packages": packages}))
    command = [
        _conda("dart-sdk") / "dart",
        "--enable-asserts",
        f"--packages={folder}/packages.json",
    ]
    return {path.stem: [*command, path] for path in (examples / "play.dart", DRIVERS / "echo.dart")}


def csharp(folder, contract=CONTRACT_PATH, examples=EXAMPLES):
    """ASP.NET's runtime has all the client's libraries except Polly, used by one optional file."""
    generate("csharp", folder, contract, examples)
    home = _conda("dotnet=10").parent / "lib/dotnet"
    (compiler,) = home.glob("sdk/*/Roslyn/bincore/csc.dll")
    references = [f"-r:{path.name}" for path in home.glob("packs/*.Ref/*/ref/*/*.dll")]
    references += [f"-lib:{path}" for path in home.glob("packs/*.Ref/*/ref/*")]
    build = [home / "dotnet", compiler, "-nologo", "-nullable:enable", *references]
    library = folder.glob("rednines/src/RedNines/**/*.cs")
    library = [path for path in library if path.name != "IHttpClientBuilderExtensions.cs"]
    (regexes,) = home.glob("packs/*/*/analyzers/**/*.RegularExpressions.Generator.dll")
    run(
        *build, f"-analyzer:{regexes}", "-target:library", "-out:RedNines.dll", *library, cwd=folder
    )
    runtime = {"framework": {"name": "Microsoft.AspNetCore.App", "version": "10.0.0"}}
    commands = {}
    for source in (examples / "Play.cs", DRIVERS / "Echo.cs"):
        program = folder / f"{source.stem}.dll"
        run(*build, "-r:RedNines.dll", f"-out:{program}", source, cwd=folder)
        program.with_suffix(".runtimeconfig.json").write_text(
            json.dumps({"runtimeOptions": runtime})
        )
        commands[source.stem.lower()] = [home / "dotnet", program]
    return commands


def _java(class_path):
    encoding = ["-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"]
    return [require("java"), *_QUICK_JVM, *encoding, "-cp", class_path]


def _quick_compiler():
    return [f"-J{option}" for option in _QUICK_JVM]


def _jar(name):
    jar = Path(f"/usr/share/java/{name}.jar")
    return jar if jar.exists() else not_run(f"{jar} is not installed; .ci/run shows how to get it")


def _conda(package):
    try:
        return install(package)
    except (OSError, subprocess.SubprocessError) as error:
        return not_run(f"{package} could not be installed from conda-forge: {error}")
