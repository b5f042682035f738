using System.Text.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Parquet;

namespace DryadNet.Storage.Delta;

/// <summary>Finds the schema that holds an element type's members: a table's own, with new fields for nullable members that it lacks.</summary>
/// <param name="lastId">With column mapping, the highest field id that has been given out. Otherwise null.</param>
internal sealed class SchemaFit(int? lastId)
{
    private const string UsualDecimal = "decimal(38,18)";

    public int? LastId { get; private set; } = lastId;

    /// <summary>Why the members do not fit the schema that was given, if they do not.</summary>
    public string? Problem { get; private set; }

    /// <summary>The fields that no member fills, each with what leads to it.</summary>
    public List<(string Path, string Name)> Unfilled { get; } = [];

    /// <summary>The type whose values are stored for those of a member's type.</summary>
    public static Type Stored(Type type) =>
        (Nullable.GetUnderlyingType(type) ?? type) is var value && StandIn.For(value) is { } standIn ? standIn.Stored : value;

    /// <param name="members">The members that are written.</param>
    /// <param name="existing">The table's fields, or null to make a schema of the members alone.</param>
    /// <param name="path">For messages, what leads to the fields.</param>
    public StructType Fit(Member[] members, StructType? existing, string path = "")
    {
        List<DeltaField> fields = [.. existing?.Fields ?? []];
        string[] names = existing?.Names ?? [];
        int[] found = ColumnNames.Find(members.Select(member => member.Column), names);
        DeltaField[] unfilled = [.. fields.Where((_, i) => !found.Contains(i))];
        foreach ((Member member, int place) in members.Zip(found))
        {
            if (place >= 0)
            {
                fields[place] = fields[place] with { Type = Fit(member.Type, member.ColumnType, fields[place].Type, path + names[place]) };
                continue;
            }

            Problem ??=
                place == ColumnNames.Ambiguous
                || fields.Exists(other => other.Name.Equals(member.Column, StringComparison.OrdinalIgnoreCase))
                    ? $"'{path}{member.Column}' differs only in case or punctuation from another column"
                : existing is null ? null
                : member.IsNeverNull
                    ? $"it has no column '{path}{member.Column}', and the old rows would be null in that member, which is not nullable"
                : Array.Find(unfilled, other => CloseNames.AreClose(member.Column, other.Name)) is { } close
                    ? $"it has no column '{path}{member.Column}', but has '{close.Name}', which looks like the same one"
                : null;
            fields.Add(NewField(member.Column, Fit(member.Type, member.ColumnType, null, path + member.Column)));
        }

        Unfilled.AddRange(unfilled.Select(field => (path, field.Name)));
        Problem ??=
            existing is not null && found.All(place => place < 0) ? $"no member is named like one of {ColumnNames.List(names)}"
            : Array.Find(unfilled, field => !field.IsNullable || field.Metadata.ContainsKey("CURRENT_DEFAULT")) is { } needed
                ? $"no member fills its column '{path}{needed.Name}', which {(needed.IsNullable ? "has a default" : "cannot be null")}"
            : null;
        return new StructType([.. fields]);
    }

    private static string Natural(Type type, string? columnType) =>
        Type.GetTypeCode(type) switch
        {
            _ when type.IsEnum => "string",
            TypeCode.Boolean => "boolean",
            TypeCode.SByte => "byte",
            TypeCode.Byte or TypeCode.Int16 => "short",
            TypeCode.UInt16 or TypeCode.Int32 => "integer",
            TypeCode.UInt32 or TypeCode.Int64 => "long",
            TypeCode.UInt64 => "decimal(20,0)",
            TypeCode.Single => "float",
            TypeCode.Double => "double",
            TypeCode.Decimal when LeafEncoder.DecimalOf(columnType) is var (precision, scale) => $"decimal({precision},{scale})",
            TypeCode.DateTime => columnType?.ToLowerInvariant() is (PrimitiveType.Timestamp or "date") and var named
                ? named
                : PrimitiveType.TimestampNtz,
            _ when type == typeof(DateTimeOffset) => PrimitiveType.Timestamp,
            _ when type == typeof(DateOnly) => "date",
            _ when type == typeof(Half) => "float",
            _ when type == typeof(byte[]) => "binary",
            _ => "string",
        };

    /// <summary>Whether a column takes a member's values. One that is out of its range still fails the job.</summary>
    private static bool Takes(PrimitiveType column, Type member, string natural) =>
        column.Name == natural
        || (
            column.ClrType is { } stored
            && Type.GetTypeCode(member) switch
            {
                _ when member.IsEnum => Types.IsInteger(stored),
                >= TypeCode.SByte and <= TypeCode.UInt32 when stored == typeof(double) => true,
                >= TypeCode.SByte and <= TypeCode.UInt64 => Types.IsInteger(stored) || stored == typeof(decimal),
                TypeCode.Single => stored == typeof(double),
                TypeCode.Decimal => stored == typeof(decimal),
                TypeCode.DateTime => stored == typeof(DateTime) || stored == typeof(DateTimeOffset) || stored == typeof(DateOnly),
                _ => false,
            }
        );

    private DeltaType Fit(Type member, string? columnType, DeltaType? existing, string path)
    {
        Type type = Stored(member);
        Type? item = Types.IsScalar(type) ? null : Types.ItemOf(type);
        switch (existing)
        {
            case null or PrimitiveType when Types.IsScalar(type):
                string natural = Natural(type, columnType);
                return existing is not PrimitiveType column ? new PrimitiveType(natural)
                    : Takes(column, type, natural) ? column
                    : Misfit();
            case null or MapType when item is not null && Collectors.IsMap(type):
                var map = existing as MapType;
                map = new MapType(
                    Fit(item.GenericTypeArguments[0], null, map?.Key, path + ".key"),
                    Fit(item.GenericTypeArguments[1], null, map?.Value, path + ".value"),
                    map?.ValueContainsNull ?? true
                );

                // The Parquet writer has no way to be told another precision for these.
                return map.Parts.Any(part =>
                    Innermost(part) is PrimitiveType { Name: not UsualDecimal } number && number.ClrType == typeof(decimal)
                )
                    ? Misfit()
                    : map;
            case null or ArrayType when item is not null && !Collectors.IsMap(type):
                var array = existing as ArrayType;
                return new ArrayType(Fit(item, columnType, array?.Element, path + "[]"), array?.ContainsNull ?? true);
            case null or StructType when item is null && !Types.IsScalar(type):
                return Fit(RecordMap.Readable(type), existing as StructType, path + ".");
            default:
                return Misfit();
        }

        static DeltaType Innermost(DeltaType part) => part is ArrayType list ? Innermost(list.Element) : part;

        DeltaType Misfit()
        {
            Problem ??=
                $"its column '{path}' {(existing is null ? "" : $"is {existing}, and ")}cannot be written from {Types.Name(member)}";
            return existing ?? new PrimitiveType("string");
        }
    }

    private DeltaField NewField(string name, DeltaType type) =>
        new(
            name,
            type,
            IsNullable: true,
            LastId is null
                ? []
                : new()
                {
                    [DeltaField.IdKey] = JsonElement.Parse(FormattableString.Invariant($"{++LastId}")),
                    [DeltaField.PhysicalNameKey] = JsonElement.Parse($"\"col-{Guid.NewGuid()}\""),
                },
            IsMapped: LastId is not null
        );
}
