using System.Text.Encodings.Web;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using static DryadNet.Vertex.KnownSurrogates;

namespace DryadNet.Vertex;

/// <summary>The options and documents of System.Text.Json.</summary>
internal static class JsonSurrogates
{
    private const int MaxDepth = 1000;

    public static TypeShape? Find(Type type) =>
        type.Name switch
        {
            nameof(JsonSerializerOptions) => Mutable<JsonSerializerOptions, OptionsForm>(OptionsForm.Of, form => form.Create()),
            nameof(DefaultJsonTypeInfoResolver) => Mutable(
                (DefaultJsonTypeInfoResolver resolver) => resolver.Modifiers.ToArray(),
                modifiers =>
                {
                    var resolver = new DefaultJsonTypeInfoResolver();
                    Array.ForEach(modifiers, resolver.Modifiers.Add);
                    return resolver;
                }
            ),
            nameof(JsonElement) => Immutable(
                (JsonElement element) => element.ValueKind == JsonValueKind.Undefined ? null : element.GetRawText(),
                text => text is null ? default : JsonElement.Parse(text, Lenient)
            ),
            nameof(JsonDocument) => Mutable(
                (JsonDocument document) => document.RootElement.GetRawText(),
                text => JsonDocument.Parse(text, Lenient)
            ),
            nameof(JsonNode) => Mutable(
                (JsonNode node) => (Text: node.ToJsonString(), node.Options),
                form => JsonNode.Parse(form.Text, form.Options, Lenient)!
            ),
            _ => null,
        };

    public static TypeShape OfContext(Type type) => Generics.Call<TypeShape>(typeof(JsonSurrogates), nameof(OfGeneratedContext), [type]);

    // The text was accepted once, under options that are no longer known.
    private static JsonDocumentOptions Lenient =>
        new()
        {
            AllowTrailingCommas = true,
            CommentHandling = JsonCommentHandling.Skip,
            MaxDepth = MaxDepth,
        };

    // A context and its options refer to each other, so the options travel without their resolver.
    private static TypeShape OfGeneratedContext<T>()
        where T : JsonSerializerContext =>
        Mutable(
            (T context) => OptionsForm.Of(context.Options) with { Resolvers = [] },
            form => (T)Activator.CreateInstance(typeof(T), form.Create())!
        );

    private sealed record OptionsForm(
        Dictionary<string, object?> Settings,
        JsonConverter[] Converters,
        IJsonTypeInfoResolver[] Resolvers,
        bool IsRelaxed,
        JavaScriptEncoder? Encoder
    )
    {
        public static OptionsForm Of(JsonSerializerOptions options)
        {
            bool isRelaxed = options.Encoder == JavaScriptEncoder.UnsafeRelaxedJsonEscaping;
            return new(
                SettingsOf(options, nameof(options.TypeInfoResolver), nameof(options.Encoder)),
                [.. options.Converters],
                [.. options.TypeInfoResolverChain],
                isRelaxed,
                isRelaxed ? null : options.Encoder
            );
        }

        public JsonSerializerOptions Create()
        {
            JsonSerializerOptions options = Apply(new JsonSerializerOptions(), Settings);
            options.Encoder = IsRelaxed ? JavaScriptEncoder.UnsafeRelaxedJsonEscaping : Encoder;
            Array.ForEach(Converters, options.Converters.Add);
            Array.ForEach(Resolvers, options.TypeInfoResolverChain.Add);
            return options;
        }
    }
}
