using System.Collections;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage;

/// <summary>What a folder's manifest says of a column, so that Append can tell whether new rows fit the old.</summary>
/// <param name="Name">Its name in the files.</param>
/// <param name="Kind">The sort of its values, such as "number", or null if that is not known.</param>
/// <param name="IsOptional">Whether the element type can be read from a file that lacks it.</param>
internal sealed record StoredColumn(string Name, string? Kind = null, bool IsOptional = false)
{
    /// <summary>The columns of a format that has one for each member.</summary>
    public static StoredColumn[] Of(Type element, string[] partitionBy) =>
        Array.ConvertAll(
            RecordMap.Written(element, partitionBy),
            member => new StoredColumn(member.Column, KindOf(member.ValueType), MayLack(element, member))
        );

    /// <summary>Types of one kind can usually be read from each other's values, as int and long can.</summary>
    public static string KindOf(Type type) =>
        type == typeof(bool) ? "boolean"
        : type == typeof(DateTime) || type == typeof(DateTimeOffset) || type == typeof(DateOnly) ? "date"
        : type == typeof(TimeSpan) || type == typeof(TimeOnly) ? "time"
        : type == typeof(byte[]) ? "bytes"
        : type != typeof(char) && Array.Exists(type.GetInterfaces(), IsNumber) ? "number"
        : Types.IsScalar(type) ? "text"
        : type.IsAssignableTo(typeof(IEnumerable)) ? "list"
        : "record";

    private static bool MayLack(Type element, Member written)
    {
        try
        {
            // A computed member is written and never read.
            return Array.Find(RecordMap.Of(element).Members, read => read.Name == written.Name)?.IsOptional ?? true;
        }
        catch (DryadPlanException)
        {
            // The type can only be written, so its declaration is all there is to go by.
            return written.IsNullable;
        }
    }

    private static bool IsNumber(Type contract) =>
        contract.IsGenericType && contract.GetGenericTypeDefinition() == typeof(System.Numerics.INumberBase<>);
}
