using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// Loads a client's shipped files, its own copy of DryadNet among them, apart from the tool's. As in a program of their own, a file
/// for this platform wins over a portable one, and the shared framework wins unless the shipped assembly is newer.
/// </summary>
internal sealed class JobLoadContext : AssemblyLoadContext
{
    private readonly Dictionary<string, string> _assemblies = new(StringComparer.OrdinalIgnoreCase);
    private readonly Dictionary<string, string> _framework = new(StringComparer.OrdinalIgnoreCase);
    private readonly string[] _nativeFolders;
    private readonly string _folder;

    public JobLoadContext(string folder)
        : base("job")
    {
        _folder = folder;
        string[] platforms = [.. Platforms.Compatible(Platforms.Current).Select(platform => Path.Combine(folder, "runtimes", platform))];
        _nativeFolders = [.. platforms.Select(platform => Path.Combine(platform, "native")), folder];
        IEnumerable<string> specific = platforms
            .Select(platform => Path.Combine(platform, "lib"))
            .Where(Directory.Exists)
            .SelectMany(libraries => Directory.EnumerateFiles(libraries, "*.dll", SearchOption.AllDirectories));
        foreach (string file in specific.Concat(Directory.EnumerateFiles(folder, "*.dll")))
        {
            _assemblies.TryAdd(Path.GetFileNameWithoutExtension(file), file);
        }

        foreach (string file in FrameworkFiles.All.Where(file => Path.GetExtension(file) == ".dll"))
        {
            _framework.TryAdd(Path.GetFileNameWithoutExtension(file), file);
        }
    }

    /// <summary>Makes the folder this process's base directory, as it was the program's, and returns a context for its files.</summary>
    public static JobLoadContext Adopt(string folder)
    {
        AppContext.SetData("APP_CONTEXT_BASE_DIRECTORY", Path.TrimEndingDirectorySeparator(folder) + Path.DirectorySeparatorChar);
        return new JobLoadContext(folder);
    }

    /// <summary>The method Run of a class in the program's own copy of DryadNet, which may be of another release than the tool.</summary>
    public TDelegate EntryPoint<TDelegate>(string type)
        where TDelegate : Delegate =>
        LoadFromAssemblyName(new AssemblyName("DryadNet")).GetType(type, throwOnError: true)!.GetMethod("Run")!.CreateDelegate<TDelegate>();

    protected override Assembly? Load(AssemblyName assemblyName)
    {
        if (assemblyName.CultureName is { Length: > 0 } culture)
        {
            string satellite = Path.Combine(_folder, culture, $"{assemblyName.Name}.dll");
            return File.Exists(satellite) ? LoadFromAssemblyPath(satellite) : null;
        }

        if (!_assemblies.TryGetValue(assemblyName.Name!, out string? shipped))
        {
            return null;
        }

        bool isInFramework =
            _framework.TryGetValue(assemblyName.Name!, out string? shared)
            && GetAssemblyName(shared).Version >= GetAssemblyName(shipped).Version;
        return isInFramework ? null : LoadFromAssemblyPath(shipped);
    }

    protected override nint LoadUnmanagedDll(string unmanagedDllName)
    {
        string extension =
            OperatingSystem.IsWindows() ? ".dll"
            : OperatingSystem.IsMacOS() ? ".dylib"
            : ".so";
        string[] names =
        [
            $"{unmanagedDllName}{extension}",
            $"lib{unmanagedDllName}{extension}",
            unmanagedDllName,
            $"lib{unmanagedDllName}",
        ];
        string? file = _nativeFolders.SelectMany(folder => names.Select(name => Path.Combine(folder, name))).FirstOrDefault(File.Exists);
        return file is null ? 0 : NativeLibrary.Load(file);
    }
}
