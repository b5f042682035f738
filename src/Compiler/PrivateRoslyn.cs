using System.Reflection;
using System.Runtime.Loader;

namespace DryadNet.Compiler;

/// <summary>
/// The C# compiler, loaded from this assembly's resources into a load context of its own, so that the program may use any other version
/// of Roslyn. Roslyn's objects cross the boundary as <see cref="object"/>. Thread-safe.
/// </summary>
internal sealed class PrivateRoslyn : AssemblyLoadContext
{
    private static readonly Assembly Carrier = typeof(PrivateRoslyn).Assembly;

    // A failure, such as a lack of memory, is not remembered.
    private static readonly Lock Loading = new();
    private static PrivateRoslyn? s_instance;

    private readonly Dictionary<string, Assembly> _loaded = [];
    private readonly Type _driver;

    private PrivateRoslyn()
        : base("DryadNet's Roslyn", Carrier.IsCollectible) =>
        _driver = LoadFromAssemblyName(new AssemblyName("DryadNet.Roslyn")).GetType("DryadNet.Roslyn.Driver", throwOnError: true)!;

    /// <summary>
    /// Gives the path of a file of this name and content, or null. The runtime uses the ReadyToRun code only of what it loads from a file.
    /// </summary>
    public static Func<string, Stream, string?>? Unpack { get; set; }

    public static bool IsIdentifier(string name) => Method<Func<string, bool>>(nameof(IsIdentifier))(name);

    /// <summary>A reference to an assembly's metadata, which stays where it is for as long as <paramref name="owner"/> is alive.</summary>
    public static object Import(string name, nint metadata, int length, object? owner) =>
        Method<Func<string, nint, int, object?, object>>(nameof(Import))(name, metadata, length, owner);

    /// <summary>A compilation of nothing but the assembly's attributes. Each reference is seen under its aliases.</summary>
    public static object Bind(string assemblyName, string attributes, object[] references, string[][] aliases) =>
        Method<Func<string, string, object[], string[][], object>>(nameof(Bind))(assemblyName, attributes, references, aliases);

    /// <summary>Compiles a source, ignoring accessibility. Null if it has errors.</summary>
    /// <param name="bound">What <see cref="Bind"/> returned.</param>
    /// <param name="source">The C#.</param>
    /// <param name="escapeMark">Occurs in each identifier that stands for a name which C# cannot spell.</param>
    /// <param name="unescape">Gives that name.</param>
    /// <param name="errors">Gets the first errors, each with its line of the source.</param>
    public static byte[]? Emit(object bound, string source, char escapeMark, Func<string, string> unescape, List<string> errors) =>
        Method<Func<object, string, char, Func<string, string>, List<string>, byte[]?>>(nameof(Emit))(
            bound,
            source,
            escapeMark,
            unescape,
            errors
        );

    protected override Assembly? Load(AssemblyName assemblyName)
    {
        string name = assemblyName.Name!;
        lock (_loaded)
        {
            if (_loaded.TryGetValue(name, out Assembly? loaded))
            {
                return loaded;
            }

            using Stream? image = Carrier.GetManifestResourceStream(name);
            if (image is null)
            {
                return null;
            }

            string? path = Unpack?.Invoke($"{Carrier.ManifestModule.ModuleVersionId:N}-{name}.dll", image);
            image.Position = 0;
            return _loaded[name] = path is null ? LoadFromStream(image) : LoadFromAssemblyPath(path);
        }
    }

    private static T Method<T>(string name)
        where T : Delegate
    {
        lock (Loading)
        {
            return (s_instance ??= new PrivateRoslyn())._driver.GetMethod(name)!.CreateDelegate<T>();
        }
    }
}
