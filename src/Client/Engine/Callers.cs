using System.Diagnostics;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;
using DryadNet.Jobs;

namespace DryadNet.Engine;

/// <summary>
/// Finds the line of the program that started a job. A stack trace that is asked for files and lines reads the symbols of every frame
/// while the query waits. This reads those of one method, later, and only once.
/// </summary>
internal static class Callers
{
    private static readonly string[] Libraries =
    [
        "System.",
        "Microsoft.AspNetCore.",
        "Microsoft.Extensions.",
        "Microsoft.CSharp",
        "Microsoft.VisualBasic",
        "FSharp.Core",
    ];
    private static readonly string[] Own =
    [
        "DryadNet",
        "DryadNet.Abstractions",
        "DryadNet.Vertex",
        "DryadNet.Storage",
        "DryadNet.Planner",
        "DryadNet.Numerics",
        "DryadNet.Hosting",
    ];

    /// <summary>The tables are weak, so that they keep no plug-in from being unloaded.</summary>
    private static readonly ConditionalWeakTable<Assembly, StrongBox<Owner>> Owners = [];
    private static readonly ConditionalWeakTable<Module, Dictionary<long, SourceLocation>> Known = [];

    private enum Owner
    {
        /// <summary>.NET or DryadNet.</summary>
        Platform,

        /// <summary>Probably a package, such as a serializer that was given a query and enumerates it.</summary>
        Unknown,

        /// <summary>An assembly that uses DryadNet, or has a file of symbols beside it, as packages rarely do.</summary>
        Program,
    }

    /// <summary>The innermost frame of the program's own code or, if there is none, of any code that is not the platform's.</summary>
    public static SourceLocation? Find(StackTrace[] stacks)
    {
        StackFrame? best = null;
        foreach (StackTrace stack in stacks)
        {
            for (int i = 0; i < stack.FrameCount; i++)
            {
                StackFrame? frame = stack.GetFrame(i);
                Owner owner = frame?.GetMethod()?.DeclaringType is { } type ? OwnerOf(type) : Owner.Platform;
                if (owner == Owner.Program)
                {
                    return Locate(frame!.GetMethod()!, frame.GetILOffset());
                }

                best ??= owner == Owner.Unknown ? frame : null;
            }
        }

        return best is null ? null : Locate(best.GetMethod()!, best.GetILOffset());
    }

    /// <summary>A query provider that wraps ours only passes the program's call on, whoever wrote it.</summary>
    private static Owner OwnerOf(Type type) =>
        type.IsAssignableTo(typeof(IQueryProvider)) || type.IsAssignableTo(typeof(IQueryable))
            ? Owner.Platform
            : Owners.GetValue(type.Assembly, assembly => new(OwnerOf(assembly))).Value;

    private static Owner OwnerOf(Assembly assembly) =>
        assembly.GetName().Name is not { } name
        || Array.IndexOf(Own, name) >= 0
        || Array.Exists(Libraries, start => name.StartsWith(start, StringComparison.Ordinal))
            ? Owner.Platform
        : Array.Exists(assembly.GetReferencedAssemblies(), used => Array.IndexOf(Own, used.Name) >= 0) ? Owner.Program
        : assembly is { IsDynamic: false, Location.Length: > 0 } && File.Exists(Path.ChangeExtension(assembly.Location, "pdb"))
            ? Owner.Program
        : Owner.Unknown;

    private static SourceLocation Locate(MethodBase method, int offset)
    {
        Dictionary<long, SourceLocation> known = Known.GetValue(method.Module, _ => []);
        long key = ((long)method.MetadataToken << 32) | (uint)offset;
        lock (known)
        {
            if (!known.TryGetValue(key, out SourceLocation? location))
            {
                (string? file, int? line) = ReadLine(method, offset);
                known[key] = location = new SourceLocation(NameOf(method), file, line);
            }

            return location;
        }
    }

    /// <summary>
    /// The method as it was written. The compiler moves the body of an async method, an iterator, a lambda or a local function into one
    /// with a name such as Report.&lt;Totals&gt;d__3.MoveNext or Report.&lt;&gt;c.&lt;Totals&gt;b__3_0, and this gives Report.Totals.
    /// </summary>
    private static string NameOf(MethodBase method)
    {
        (Type type, string name) = (method.DeclaringType!, method.Name);
        for (; type.DeclaringType is { } outer && IsGenerated(type.Name); type = outer)
        {
            name = name.StartsWith('<') || type.Name.StartsWith("<>", StringComparison.Ordinal) ? name : type.Name;
        }

        // A local function is <Totals>g__Sum|3_0, Visual Basic has VB$StateMachine_3_Totals, and F# has totals@12.
        string written = name.TrimStart('<').Split('>', '@')[0];
        written = written.StartsWith("VB$StateMachine_", StringComparison.Ordinal) ? written.Split('_', 3)[^1] : written;
        string local = name.Split(">g__") is [_, .., var rest] ? $".{rest.Split('|')[0]}" : "";

        // A file-local class is <Reports>F12AB__Report. The lambdas of Visual Basic do not say which method they are in.
        string owner = (type.Name.StartsWith('<') ? type.Name.Split("__", 2)[^1] : type.Name).TrimStart('$').Split('`')[0];
        return written.Contains('$') ? owner : $"{owner}.{written.TrimStart('.')}{local}";

        static bool IsGenerated(string name) => name.AsSpan().IndexOfAny('<', '$', '@') >= 0;
    }

    /// <summary>Looks in the assembly's portable symbols, which lie beside it or are embedded in it.</summary>
    private static (string? File, int? Line) ReadLine(MethodBase method, int offset)
    {
        try
        {
            if (offset < 0 || method.Module.Assembly is not { IsDynamic: false, Location: { Length: > 0 } path })
            {
                return default;
            }

            using var image = new PEReader(File.OpenRead(path));
            MetadataReader metadata = image.GetMetadataReader();

            // If the program was rebuilt while it runs, the file's lines are those of other code.
            if (
                metadata.GetGuid(metadata.GetModuleDefinition().Mvid) != method.Module.ModuleVersionId
                || !image.TryOpenAssociatedPortablePdb(
                    path,
                    file => File.Exists(file) ? File.OpenRead(file) : null,
                    out MetadataReaderProvider? found,
                    out _
                )
            )
            {
                return default;
            }

            using MetadataReaderProvider provider = found!;
            MetadataReader symbols = provider.GetMetadataReader();
            (DocumentHandle document, int line) = (default, 0);
            foreach (
                SequencePoint point in symbols
                    .GetMethodDebugInformation(MetadataTokens.MethodDefinitionHandle(method.MetadataToken))
                    .GetSequencePoints()
            )
            {
                if (!point.IsHidden && (point.Offset <= offset || line == 0))
                {
                    (document, line) = (point.Document, point.StartLine);
                }
            }

            return line == 0 ? default : (symbols.GetString(symbols.GetDocument(document).Name), line);
        }
        catch (Exception exception)
            when (exception is IOException or UnauthorizedAccessException or BadImageFormatException or InvalidOperationException)
        {
            // Symbols that cannot be read are as good as none.
            return default;
        }
    }
}
