using System.Text;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Json;

/// <summary>A value that is well-formed JSON and does not fit its member. The reader adds the file and the line.</summary>
internal sealed class JsonMisfit(string message) : Exception(message)
{
    private const int MostShownBytes = 500;

    /// <summary>The way from the line's object to the value, such as .user.tags[2].</summary>
    public string Place { get; private set; } = "";

    public static string Show(ReadOnlySpan<byte> json) =>
        ColumnNames.Quote(Encoding.UTF8.GetString(json[..Math.Min(json.Length, MostShownBytes)]));

    public static JsonMisfit WrongKind(ReadOnlySpan<byte> json, Type type, string expected) =>
        new(
            $"{Show(json)} cannot be read into {Types.Name(type)}, which takes {expected}. "
                + (json[0] == 'n' ? "Make the type nullable." : "Change the member's type; a JsonElement takes any value.")
        );

    /// <summary>For an exception filter: notes a step of the way, and lets the exception pass.</summary>
    public bool Within(string step)
    {
        Place = step + Place;
        return false;
    }
}
