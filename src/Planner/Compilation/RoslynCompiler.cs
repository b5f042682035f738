using System.Reflection;
using DryadNet.Compiler;

namespace DryadNet.Planner.Compilation;

/// <summary>Runs the C# compiler, which is not loaded until then.</summary>
internal static class RoslynCompiler
{
    private const int MaxEmptyCompilations = 16;

    // Compilations derived from one another share their bound references, which cost more than a small source does.
    private static readonly List<EmptyCompilation> EmptyCompilations = [];

    static RoslynCompiler() => PrivateRoslyn.Unpack = (name, content) => DiskCodeCache.ForUser?.Unpack(name, content);

    public static byte[] Compile(string source, IReadOnlyList<Assembly> references)
    {
        Reference[] named =
        [
            .. references.Select(a => new Reference(a, source.Contains(AssemblyAliases.Declaration(a), StringComparison.Ordinal))),
        ];
        return UnrestrictedAccess.RestoreFileLocalNames(Emit(Empty(named), source));
    }

    /// <summary>An assembly that has the anonymous type of these properties.</summary>
    public static byte[] CompileAnonymousType(string assemblyName, string[] properties)
    {
        if (Array.Find(properties, name => !PrivateRoslyn.IsIdentifier(name)) is { } invalid)
        {
            throw new DryadPlanException($"The query's anonymous type has a property '{invalid}', which is not a name in C#. Rename it.");
        }

        string members = string.Join(", ", properties.Select(name => $"{Identifiers.Escape(name)} = 0"));
        return Emit(
            PrivateRoslyn.Bind(
                assemblyName,
                "",
                [MetadataReferences.Of(typeof(object).Assembly, opened: false)],
                [
                    [],
                ]
            ),
            $"class Holder {{ object Value = new {{ {members} }}; }}"
        );
    }

    private static object Empty(Reference[] references)
    {
        lock (EmptyCompilations)
        {
            int index = EmptyCompilations.FindIndex(known => known.References.SequenceEqual(references));
            EmptyCompilation empty = index >= 0 ? EmptyCompilations[index] : new(references, Bind(references));
            if (index >= 0 || EmptyCompilations.Count == MaxEmptyCompilations)
            {
                EmptyCompilations.RemoveAt(Math.Max(index, 0));
            }

            EmptyCompilations.Add(empty);
            return empty.Bound;
        }
    }

    private static object Bind(Reference[] named)
    {
        List<Assembly> all = MetadataReferences.WithDependencies(named.Select(r => r.Assembly));
        object[] references = new object[all.Count];
        string[][] aliases = new string[all.Count][];
        for (int i = 0; i < all.Count; i++)
        {
            Assembly assembly = all[i];
            bool hasAlias = named.Contains(new Reference(assembly, HasAlias: true));
            bool isGlobal = AssemblyAliases.IsGlobal(assembly) || named.Contains(new Reference(assembly, HasAlias: false));
            string alias = AssemblyAliases.Of(assembly);
            references[i] = MetadataReferences.Of(assembly, opened: hasAlias || (isGlobal && !AssemblyAliases.IsGlobal(assembly)));
            aliases[i] = isGlobal ? ["global", alias] : [alias];
        }

        return PrivateRoslyn.Bind(TypeNames.AssemblyName, UnrestrictedAccess.Attributes(all), references, aliases);
    }

    private static byte[] Emit(object bound, string source)
    {
        List<string> errors = [];
        return PrivateRoslyn.Emit(bound, source, Identifiers.EscapeMark, Identifiers.Unescape, errors)
            ?? throw new DryadPlanException(
                "The C# generated for this query does not compile. Explain(ExplainFormat.Code) shows it. Moving the expression "
                    + $"named below into a method of your own avoids the error.\n{string.Join('\n', errors)}"
            );
    }

    /// <summary>An assembly that the source names, and whether it does so through the assembly's alias.</summary>
    private sealed record Reference(Assembly Assembly, bool HasAlias);

    private sealed record EmptyCompilation(Reference[] References, object Bound);
}
