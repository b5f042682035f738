using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using DryadNet.Protocol;

namespace DryadNet.Remote;

/// <summary>A file to ship, and where it lies on the client.</summary>
internal sealed record ProgramFile(ShippedFile Shipped, string Path);

/// <summary>
/// The files that a context ships. Code can load an assembly or a native library by a name that no metadata shows, so they are all
/// that the program was built with, and then the closure of whatever a job uses from elsewhere, such as a plug-in. Thread-safe.
/// </summary>
internal sealed class ProgramFiles
{
    private static readonly ConcurrentDictionary<(string Path, long Length, DateTime Written), BlobId> Hashes = new();
    private static readonly string PlatformFolders = Path.Combine(AppContext.BaseDirectory, "runtimes") + Path.DirectorySeparatorChar;

    private readonly Lock _gate = new();
    private readonly SortedDictionary<string, ProgramFile> _files = new(StringComparer.Ordinal);
    private readonly HashSet<string> _folders = [AppContext.BaseDirectory];
    private readonly HashSet<(string Folder, string Platform)> _searched = [];
    private bool _hasProgram;

    public ProgramFiles(IReadOnlyList<string> extraFiles)
    {
        ArgumentNullException.ThrowIfNull(extraFiles, "options.ExtraFiles");
        foreach (string extra in extraFiles)
        {
            string path = Path.TrimEndingDirectorySeparator(Path.GetFullPath(extra));
            string relative = Path.GetRelativePath(Environment.CurrentDirectory, path);
            string name =
                Path.IsPathRooted(extra) || relative.Split(Path.DirectorySeparatorChar)[0] == ".." ? Path.GetFileName(path) : relative;
            if (Directory.Exists(path))
            {
                AddFolder(name, path);
            }
            else if (File.Exists(path))
            {
                Add(name, path);
            }
            else
            {
                throw new DryadException($"DryadOptions.ExtraFiles names '{extra}', but there is no such file or folder at '{path}'.");
            }
        }
    }

    /// <summary>All files so far, with those that these assemblies need on these platforms.</summary>
    public ProgramFile[] Covering(IEnumerable<Assembly> used, string[] platforms)
    {
        Assembly[] assemblies = [.. used.Prepend(typeof(ProgramFiles).Assembly).Distinct()];
        string[] locations = [.. assemblies.Select(LocationOf).OfType<string>()];
        lock (_gate)
        {
            if (!_hasProgram)
            {
                string[] own =
                [
                    .. (AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES") as string ?? "").Split(
                        Path.PathSeparator,
                        StringSplitOptions.RemoveEmptyEntries
                    ),
                ];
                Array.ForEach(Array.FindAll(own, path => !IsFramework(path)), path => AddAssembly(path));
                _hasProgram = true;
            }

            Array.ForEach(locations, AddClosure);
            foreach (string platform in platforms.SelectMany(Platforms.Compatible))
            {
                foreach (string folder in _folders.Where(folder => _searched.Add((folder, platform))))
                {
                    AddNativeLibraries(folder, platform);
                }
            }

            return [.. _files.Values];
        }
    }

    private static bool IsFramework(string path) => FrameworkFiles.All.Contains(path);

    private static bool IsLibrary(string name) =>
        Path.GetExtension(name) is ".so" or ".dylib"
        || name.Contains(".so.", StringComparison.Ordinal)
        || (OperatingSystem.IsWindows() && Path.GetExtension(name) == ".dll");

    /// <summary>Null for an assembly that every worker has.</summary>
    private static string? LocationOf(Assembly assembly) =>
        assembly is { IsDynamic: false, Location: { Length: > 0 } location }
            ? IsFramework(location)
                ? null
                : location
            : throw new DryadPlanException(
                $"The query needs the assembly '{assembly.GetName().Name}', which has no file and so cannot be shipped to the workers. "
                    + "Publish with PublishSingleFile=false or IncludeAllContentForSelfExtract=true, "
                    + "and load assemblies from files instead of from bytes."
            );

    private static string[] ReferencesOf(string path)
    {
        using var file = new PEReader(File.OpenRead(path));
        MetadataReader metadata = file.GetMetadataReader();
        return [.. metadata.AssemblyReferences.Select(reference => metadata.GetString(metadata.GetAssemblyReference(reference).Name))];
    }

    private void AddClosure(string path)
    {
        if (!AddAssembly(path) || path.StartsWith(PlatformFolders, StringComparison.Ordinal))
        {
            return;
        }

        string folder = Path.GetDirectoryName(path) + Path.DirectorySeparatorChar;
        _folders.Add(folder);
        foreach (string name in ReferencesOf(path).Where(name => !_files.ContainsKey($"{name}.dll")))
        {
            string beside = Path.Combine(folder, $"{name}.dll");
            string? found = File.Exists(beside)
                ? beside
                : Array
                    .Find(AppDomain.CurrentDomain.GetAssemblies(), loaded => !loaded.IsDynamic && loaded.GetName().Name == name)
                    ?.Location;
            if (found is { Length: > 0 } && !IsFramework(found))
            {
                AddClosure(found);
            }
        }
    }

    /// <summary>Adds the assembly with its symbols, which give stack traces their lines. False if it was there.</summary>
    private bool AddAssembly(string path)
    {
        string name = Path.GetFileNameWithoutExtension(path);
        if (path.StartsWith(PlatformFolders, StringComparison.Ordinal))
        {
            // It may not run on the workers. Their own platforms' files are shipped, and beside them the portable one if there is one.
            path = Path.Combine(AppContext.BaseDirectory, Path.GetFileName(path));
        }

        if (!File.Exists(path) || !Add($"{name}.dll", path))
        {
            return false;
        }

        if (Path.ChangeExtension(path, ".pdb") is var symbols && File.Exists(symbols))
        {
            Add($"{name}.pdb", symbols);
        }

        return true;
    }

    private void AddNativeLibraries(string folder, string platform)
    {
        if (Path.Combine(folder, "runtimes", platform) is var specific && Directory.Exists(specific))
        {
            // Workers seldom compile, so the portable compiler will do. The precompiled one is larger than the rest of the engine.
            AddFolder($"runtimes/{platform}", specific, except: "DryadNet.Compiler.dll");
        }

        // A build for one platform puts them beside the assemblies.
        foreach (string library in platform == Platforms.Current ? Directory.GetFiles(folder) : [])
        {
            if (Path.GetFileName(library) is var name && IsLibrary(name) && !IsFramework(library) && !_files.ContainsKey(name))
            {
                Add(name, library);
            }
        }
    }

    private void AddFolder(string name, string folder, string? except = null)
    {
        foreach (
            string path in Directory
                .EnumerateFiles(folder, "*", SearchOption.AllDirectories)
                .Where(path => Path.GetFileName(path) != except)
        )
        {
            Add(Path.Join(name == "." ? null : name, Path.GetRelativePath(folder, path)), path);
        }
    }

    /// <summary>False if the file was there.</summary>
    private bool Add(string name, string path)
    {
        name = name.Replace(Path.DirectorySeparatorChar, '/');
        ProgramFile? known = _files.GetValueOrDefault(name);
        if (known?.Path == path)
        {
            return false;
        }

        try
        {
            var file = new FileInfo(path);
            BlobId content = Hashes.GetOrAdd(
                (path, file.Length, file.LastWriteTimeUtc),
                static key =>
                {
                    using FileStream bytes = File.OpenRead(key.Path);
                    return BlobId.Of(bytes);
                }
            );
            if (known is not null && known.Shipped.Content != content)
            {
                throw new DryadException(
                    $"Both '{known.Path}' and '{path}' would be shipped to the workers as '{name}', and they differ. "
                        + "Use only one of them in a context."
                );
            }

            bool isExecutable = !OperatingSystem.IsWindows() && file.UnixFileMode.HasFlag(UnixFileMode.UserExecute);
            return _files.TryAdd(name, new ProgramFile(new ShippedFile(name, content, isExecutable), path));
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new DryadException($"Cannot read '{path}' to ship it to the workers: {exception.Message}", exception);
        }
    }
}
