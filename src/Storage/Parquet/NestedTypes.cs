using System.Collections;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// The types that a nested column can be: scalars, collections of them and records of them, to a fixed depth. The checks run on the
/// client, and throw <see cref="DryadPlanException"/>.
/// </summary>
internal static class NestedTypes
{
    private const int MaxDepth = 32;

    /// <summary>The members of an element that a source fills.</summary>
    public static RecordMap Read(Type element) => StandIn.For(element) is null ? RecordMap.Of(element) : RecordMap.Whole(element);

    /// <summary>The members of an element that go into a file.</summary>
    public static Member[] Written(Type element, string[] partitionBy) =>
        StandIn.For(element) is null ? RecordMap.Written(element, partitionBy) : RecordMap.Whole(element).Members;

    public static void CheckReadable(Type element) =>
        Array.ForEach(Read(element).Members, member => Check(member.ValueType, member.Name, 0, forReading: true));

    public static void CheckWritable(Type element, string[] partitionBy) =>
        Array.ForEach(Written(element, partitionBy), member => Check(member.ValueType, member.Name, 0, forReading: false));

    public static bool HasMoreThanItems(Type collection) =>
        collection.GetInterfaces().Append(collection).Any(face => face.DefinitionName() == typeof(IGrouping<,>).FullName)
        || HiddenState
            .ExposedFields(collection)
            .Any(field => !field.DeclaringType!.IsFramework() && Types.ItemOf(field.FieldType) != Types.ItemOf(collection));

    private static void Check(Type type, string path, int depth, bool forReading)
    {
        type = StandIn.For(type)?.Stored ?? type;
        if (Types.IsScalar(type))
        {
            return;
        }

        Type? item = Types.ItemOf(type);
        string? problem =
            depth == MaxDepth ? $"it contains itself, or is nested more than {MaxDepth} levels deep"
            : item is null && (type == typeof(object) || type.IsAssignableTo(typeof(IEnumerable))) ? "its content has no fixed type"
            : forReading
                ? item is not null && !Collectors.Exists(type, item)
                        ? "it cannot be made from its items; use an array, a List or a Dictionary"
                    : null
            : item is not null
                ? HasMoreThanItems(type) ? "it holds more than its items"
                    : null
            : type.IsAbstract ? "its values are of other types, whose own members would be lost"
            : HiddenState.IsIn(type) ? "its public members are not its content"
            : null;
        if (problem is not null)
        {
            throw new DryadPlanException(
                $"The member {ColumnNames.Quote(path)} of type {Types.Name(type)} cannot be a Parquet column: {problem}. "
                    + (forReading ? "Change its type," : "Select what is to be stored of it, use ToDryadTable,")
                    + " or mark it [NotMapped]."
            );
        }

        Member[] inner =
            item is not null ? [new Member(null, item)]
            : forReading ? RecordMap.Of(type).Members
            : RecordMap.Readable(type);
        foreach (Member member in inner)
        {
            Check(member.ValueType, item is null ? $"{path}.{member.Name}" : path + "[]", depth + 1, forReading);
        }
    }
}
