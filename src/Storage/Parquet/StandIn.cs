using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>For a type whose public members are not its content, the type that is stored in its place.</summary>
internal abstract record StandIn(Type Stored)
{
    // Whatever options a value was parsed under, its text must be read again.
    private static readonly JsonDocumentOptions AnyJson = new()
    {
        MaxDepth = 1000,
        AllowTrailingCommas = true,
        CommentHandling = JsonCommentHandling.Skip,
    };

    /// <summary>Release 0.1.0 wrote a Version as a struct.</summary>
    public static StandIn VersionStruct =>
        new StandIn<Version, VersionParts>(
            version => new(version.Major, version.Minor, version.Build, version.Revision),
            parts =>
                parts.Build < 0 ? new(parts.Major, parts.Minor)
                : parts.Revision < 0 ? new(parts.Major, parts.Minor, parts.Build)
                : new(parts.Major, parts.Minor, parts.Build, parts.Revision)
        );

    public static StandIn? For(Type type) =>
        type == typeof(StringBuilder) ? new StandIn<StringBuilder, string>(text => text.ToString(), text => new(text))
        : type == typeof(JsonElement) ? new StandIn<JsonElement, string>(JsonOf, text => Parsed(() => JsonElement.Parse(text, AnyJson)))
        : type.IsAssignableTo(typeof(JsonNode)) ? Make(nameof(OfNode), type)
        : type.DefinitionName() == typeof(ReadOnlyMemory<>).FullName ? Make(nameof(OfReadOnlyMemory), type.GenericTypeArguments[0])
        : type.DefinitionName() == typeof(Memory<>).FullName ? Make(nameof(OfMemory), type.GenericTypeArguments[0])
        : null;

    private static StandIn Make(string method, Type type) => Generics.Call<StandIn>(typeof(StandIn), method, [type]);

    private static StandIn<ReadOnlyMemory<T>, T[]> OfReadOnlyMemory<T>() => new(memory => memory.ToArray(), array => array);

    private static StandIn<Memory<T>, T[]> OfMemory<T>() => new(memory => memory.ToArray(), array => array);

    private static StandIn<T, string> OfNode<T>()
        where T : JsonNode => new(node => node.ToJsonString(), text => Parsed(() => (T)JsonNode.Parse(text, null, AnyJson)!));

    private static string JsonOf(JsonElement element) =>
        element.ValueKind != JsonValueKind.Undefined
            ? element.GetRawText()
            : throw new DryadException("Cannot write a default JsonElement, which holds no JSON. Declare the member as JsonElement?.");

    private static T Parsed<T>(Func<T> parse)
    {
        try
        {
            return parse();
        }
        catch (JsonException e)
        {
            throw new FormatException($"It is not JSON, so the member must be a string: {e.Message}", e);
        }
    }

    private sealed record VersionParts(int Major, int Minor, int Build, int Revision);
}

/// <summary>Neither function is given a null.</summary>
internal sealed record StandIn<T, TStored>(Func<T, TStored> Store, Func<TStored, T> Restore) : StandIn(typeof(TStored))
    where TStored : class;
