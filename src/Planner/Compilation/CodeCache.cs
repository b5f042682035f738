using System.IO.Hashing;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Planner.Compilation;

/// <summary>Keeps the most recently used generated assemblies loaded. A miss asks the disk, and only then Roslyn.</summary>
internal sealed class CodeCache(int capacity, DiskCodeCache? disk)
{
    public static readonly Assembly[] Always =
    [
        typeof(object).Assembly,
        typeof(DryadException).Assembly,
        typeof(VertexProgram).Assembly,
        typeof(DataSink).Assembly,
    ];

    // The most recently used comes last. It is short enough to search.
    private readonly List<Entry> _entries = [];
    private int _compilations;

    public int Compilations => Volatile.Read(ref _compilations);

    public CompiledCode Get(string source, IReadOnlyCollection<Assembly> references)
    {
        Assembly[] all = [.. Always, .. references.Except(Always).OrderBy(a => a.FullName, StringComparer.Ordinal)];
        Entry entry = Touch(Key(source, all), all);

        // Callers with the same source wait for one compilation; others do not.
        lock (entry)
        {
            if (entry.Code is null)
            {
                byte[] image = disk?.Read(entry.Key) ?? Make(entry, source);
                entry.Code = new CompiledCode(new GeneratedLoadContext(all).Load(image), image, all);
            }

            return entry.Code;
        }
    }

    // A module's version id changes whenever its content does. The planner's stands for the options it compiles with.
    public static UInt128 Key(string source, Assembly[] references)
    {
        var hash = new XxHash128();
        hash.Append(MemoryMarshal.AsBytes(source.AsSpan()));
        foreach (Assembly assembly in (Assembly[])[typeof(CodeCache).Assembly, .. references])
        {
            hash.Append(assembly.ManifestModule.ModuleVersionId.ToByteArray());
        }

        return hash.GetCurrentHashAsUInt128();
    }

    private Entry Touch(UInt128 key, Assembly[] references)
    {
        lock (_entries)
        {
            // One file loaded into two contexts gives two assemblies with one key.
            int index = _entries.FindLastIndex(e => e.Key == key && e.References.SequenceEqual(references));
            Entry entry = index < 0 ? new Entry(key, references) : _entries[index];
            if (index >= 0)
            {
                _entries.RemoveAt(index);
            }
            else if (_entries.Count == capacity)
            {
                // Unloading waits until no job uses the code any more.
                if (_entries[0].Code is { Assembly.IsCollectible: true } evicted)
                {
                    AssemblyLoadContext.GetLoadContext(evicted.Assembly)!.Unload();
                }

                _entries.RemoveAt(0);
            }

            _entries.Add(entry);
            return entry;
        }
    }

    /// <summary>Takes the code of an earlier build of the program if what it uses is declared alike, and otherwise compiles.</summary>
    private byte[] Make(Entry entry, string source)
    {
        Assembly[] own = Array.FindAll(entry.References, assembly => !UsedDeclarations.IsFixed(assembly));
        UInt128? lasting =
            disk is not null && own.Length > 0 && UsedDeclarations.Describe(source, own) is { } declarations
                ? Key($"{source}\0{declarations}", Array.FindAll(entry.References, UsedDeclarations.IsFixed))
                : null;
        byte[]? image = lasting is null ? null : disk!.Read(lasting.Value);
        if (image is null)
        {
            image = LargeStack.Run(() => RoslynCompiler.Compile(source, entry.References));
            Interlocked.Increment(ref _compilations);
            if (lasting is not null)
            {
                disk!.Write(lasting.Value, image);
            }
        }

        // This key is far quicker to compute, so later runs of this build find the code by it.
        disk?.Write(entry.Key, image);
        return image;
    }

    private sealed class Entry(UInt128 key, Assembly[] references)
    {
        public UInt128 Key => key;
        public Assembly[] References => references;
        public CompiledCode? Code { get; set; }
    }
}
