using System.Collections.Concurrent;
using System.ComponentModel.DataAnnotations.Schema;
using System.IO.Hashing;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Text.Json.Serialization;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>
/// Makes a class with a field for each column. Untyped rows are read and written through it, so the formats see an ordinary element type
/// and need no code of their own for them. Each class is an assembly with a file, which generated code can name and workers can be sent.
/// </summary>
internal static class EmittedRecords
{
    private const string Prefix = "DryadNet.Row";
    private const byte NullableReferences = 2;

    /// <summary>No class is ever unloaded, and each takes one of the 65,530 memory mappings that Linux allows a process by default.</summary>
    private const int MostClasses = 30_000;

    private static readonly ConcurrentDictionary<string, Lazy<Type>> Known = [];

    public static bool Includes(Type type) => type.Name == nameof(DryadRow) && type != typeof(DryadRow);

    /// <summary>The class whose fields have these columns and types, in order. Fields of reference types are nullable.</summary>
    public static Type Of(IEnumerable<(string Column, Type Type)> columns)
    {
        (string Column, Type Type)[] all = [.. columns];
        string text = string.Concat(all.Select(each => $"{each.Column.Length} {each.Column} {each.Type.AssemblyQualifiedName}\n"));
        byte[] hash = XxHash128.Hash(System.Runtime.InteropServices.MemoryMarshal.AsBytes(text.AsSpan()));
        return Known.GetOrAdd(Prefix + Convert.ToHexStringLower(hash), Add).Value;

        Lazy<Type> Add(string name) =>
            Known.Count < MostClasses
                ? new(() => Emit(name, hash, all))
                : throw new DryadException(
                    $"This process has read or written untyped rows with {MostClasses:N0} different sets of columns, which is the limit, "
                        + "since it keeps a class for each. Restart it, or use records or dictionaries for data whose names keep changing."
                );
    }

    /// <summary>The type of a field for a column's values. What no one type holds is text.</summary>
    public static Type FieldFor(CellType type) =>
        type.Kind switch
        {
            CellKind.Scalar => type.ValueType,
            CellKind.Struct when type.Fields.Length > 0 => Of(type.Fields.Select(field => (field.Name, FieldFor(field.Type)))),
            CellKind.List => typeof(List<>).MakeGenericType(FieldFor(type.Fields[0].Type)),
            CellKind.Map => typeof(Dictionary<,>).MakeGenericType(
                FieldFor(type.Fields[0].Type with { HasNulls = false }),
                FieldFor(type.Fields[1].Type)
            ),
            _ => typeof(string),
        };

    /// <summary>The column of an emitted field that has no [Column]. Null for any other member.</summary>
    public static string? BlankColumnOf(MemberInfo? member) =>
        member is FieldInfo { DeclaringType: { } owner } && Includes(owner)
            ? member.GetCustomAttribute<JsonPropertyNameAttribute>()!.Name
            : null;

    public static FieldInfo[] FieldsOf(Type record) => [.. record.GetFields().OrderBy(field => field.MetadataToken)];

    /// <summary>The column's own name where C# allows it, since messages show it. The others cannot be mistaken for any column's.</summary>
    private static string[] FieldNames(string[] columns)
    {
        HashSet<string> taken = new(columns, StringComparer.OrdinalIgnoreCase);
        HashSet<string> used = new(
            [nameof(DryadRow), .. typeof(object).GetMembers().Select(member => member.Name)],
            StringComparer.OrdinalIgnoreCase
        );
        return Array.ConvertAll(
            columns,
            column =>
            {
                string name = string.Concat(column.Take(100).Select(c => char.IsAsciiLetterOrDigit(c) ? c : '_'));
                name = name is [>= 'A', ..] && !name.StartsWith("__", StringComparison.Ordinal) ? name : "C" + name;
                string stem = name;
                for (int number = 2; (name != column && taken.Contains(name)) || !used.Add(name); number++)
                {
                    name = FormattableString.Invariant($"{stem}_{number}");
                }

                return name;
            }
        );
    }

    private static Type Emit(string name, byte[] hash, (string Column, Type Type)[] columns)
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName(name), typeof(object).Assembly);
        ModuleBuilder module = assembly.DefineDynamicModule(name);
        TypeBuilder type = module.DefineType($"{name}.{nameof(DryadRow)}", TypeAttributes.Public | TypeAttributes.Sealed);
        type.SetCustomAttribute(Attribute<NullableContextAttribute>(NullableReferences));
        type.DefineDefaultConstructor(MethodAttributes.Public);
        foreach (((string column, Type value), string member) in columns.Zip(FieldNames([.. columns.Select(each => each.Column)])))
        {
            FieldBuilder field = type.DefineField(member, value, FieldAttributes.Public);
            field.SetCustomAttribute(Attribute<JsonPropertyNameAttribute>(column));
            field.SetCustomAttribute(Attribute<JsonIncludeAttribute>());

            // The attribute refuses a blank name.
            if (!string.IsNullOrWhiteSpace(column))
            {
                field.SetCustomAttribute(Attribute<ColumnAttribute>(column));
            }
        }

        type.CreateType();
        using var stream = new MemoryStream();
        assembly.Save(stream);

        // The code cache knows an assembly by its version id, which would otherwise be new in each process.
        byte[] image = stream.ToArray();
        hash.CopyTo(image, image.AsSpan().IndexOf(module.ModuleVersionId.ToByteArray()));
        return AssemblyFiles.Load(name, image).GetType(type.FullName!, throwOnError: true)!;
    }

    private static CustomAttributeBuilder Attribute<T>(params object[] arguments) =>
        new(typeof(T).GetConstructor(Array.ConvertAll(arguments, argument => argument.GetType()))!, arguments);
}
