using System.Reflection;
using System.Reflection.Metadata;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using DryadNet.Compiler;

namespace DryadNet.Planner.Compilation;

/// <summary>
/// Gives Roslyn the metadata of loaded assemblies straight from memory. That is the code that really runs, even if its
/// file has been rebuilt since, or never existed, as in a single-file program.
/// </summary>
internal static unsafe class MetadataReferences
{
    private static readonly ConditionalWeakTable<Assembly, object> AsLoaded = [];
    private static readonly ConditionalWeakTable<Assembly, object> Opened = [];
    private static readonly ConditionalWeakTable<Assembly, Assembly[]> Dependencies = [];

    /// <summary>The reference is valid while the assembly is alive. An opened one hides nothing from the compiler.</summary>
    public static object Of(Assembly assembly, bool opened) =>
        opened ? Opened.GetValue(assembly, ReadOpened) : AsLoaded.GetValue(assembly, ReadAsLoaded);

    /// <summary>Adds the assemblies that signatures in these can mention, and the ones that facades forward to.</summary>
    public static List<Assembly> WithDependencies(IEnumerable<Assembly> named)
    {
        List<Assembly> all = [.. named.Union([typeof(MessagePack.MessagePackWriter).Assembly, typeof(Enumerable).Assembly])];
        HashSet<string> known = [.. all.Select(AssemblyAliases.NameOf)];
        for (int i = 0, direct = all.Count; i < all.Count; i++)
        {
            if (i < direct || ForwardsTypes(all[i]))
            {
                all.AddRange(
                    Dependencies.GetValue(all[i], LoadDependencies).Where(dependency => known.Add(AssemblyAliases.NameOf(dependency)))
                );
            }
        }

        return all;
    }

    public static MetadataReader Reader(Assembly assembly) => new(Raw(assembly, out int length), length);

    private static bool ForwardsTypes(Assembly assembly) => Reader(assembly).ExportedTypes.Count > 0;

    // Generated code never names these, and a job should not load the library of a format or a store that it does not use.
    private static bool IsLibraryOfAStore(Assembly user, AssemblyName used) =>
        user == typeof(Storage.DataSource).Assembly && used.Name?.Split('.')[0] is not ("System" or "DryadNet" or "MessagePack");

    private static Assembly[] LoadDependencies(Assembly assembly)
    {
        AssemblyLoadContext context = AssemblyLoadContext.GetLoadContext(assembly)!;
        List<Assembly> loaded = [];
        foreach (AssemblyName name in assembly.GetReferencedAssemblies().Where(name => !IsLibraryOfAStore(assembly, name)))
        {
            try
            {
                loaded.Add(context.LoadFromAssemblyName(name));
            }
            catch (IOException)
            {
                // A program need not ship what it never calls. If the query does need it, the compiler names it.
            }
        }

        return [.. loaded];
    }

    private static object ReadAsLoaded(Assembly assembly) =>
        PrivateRoslyn.Import(AssemblyAliases.NameOf(assembly), (nint)Raw(assembly, out int length), length, owner: null);

    private static object ReadOpened(Assembly assembly)
    {
        byte* raw = Raw(assembly, out int length);
        byte[] copy = GC.AllocateUninitializedArray<byte>(length, pinned: true);
        new ReadOnlySpan<byte>(raw, length).CopyTo(copy);
        UnrestrictedAccess.Open(new MetadataReader(raw, length), copy);
        return PrivateRoslyn.Import(AssemblyAliases.NameOf(assembly), (nint)Unsafe.AsPointer(ref copy[0]), length, owner: copy);
    }

    private static byte* Raw(Assembly assembly, out int length) =>
        assembly.TryGetRawMetadata(out byte* metadata, out length)
            ? metadata
            : throw new DryadPlanException(
                assembly.IsDynamic
                    ? $"The query uses a type from '{AssemblyAliases.NameOf(assembly)}', which was emitted at run time. "
                        + "Declare the type in a project, or save the assembly with PersistedAssemblyBuilder and load it."
                    : "DryadNet compiles queries as the program runs, which a native AOT program cannot do. Set PublishAot to false."
            );
}
