using System.Collections.Frozen;
using System.Collections.ObjectModel;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Reads the collections that the serializer writes but cannot make, by way of a list or a dictionary.</summary>
internal sealed class CollectionConverters : JsonConverterFactory
{
    private static readonly Type[] Definitions =
    [
        typeof(ArraySegment<>),
        typeof(FrozenSet<>),
        typeof(FrozenDictionary<,>),
        typeof(IReadOnlySet<>),
        typeof(ReadOnlyCollection<>),
        typeof(ReadOnlyDictionary<,>),
        typeof(ReadOnlySet<>),
    ];

    /// <summary>The type that is read in its place, or null if the serializer reads the type itself.</summary>
    public static Type? ReadAs(Type type) =>
        type.IsGenericType && Definitions.Contains(type.GetGenericTypeDefinition())
            ? (Collectors.IsMap(type) ? typeof(Dictionary<,>) : typeof(List<>)).MakeGenericType(type.GenericTypeArguments)
            : null;

    public override bool CanConvert(Type typeToConvert) => ReadAs(typeToConvert) is not null;

    public override JsonConverter CreateConverter(Type typeToConvert, JsonSerializerOptions options) =>
        Generics.New<JsonConverter>(typeof(Converter<,,>), [typeToConvert, ReadAs(typeToConvert)!, Types.ItemOf(typeToConvert)!]);

    private sealed class Converter<T, TPlain, TItem> : JsonConverter<T>
        where T : IEnumerable<TItem>
        where TPlain : IEnumerable<TItem>
    {
        public override T Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
            Collectors.For<T, TItem>()!([.. JsonSerializer.Deserialize<TPlain>(ref reader, options)!]);

        public override void Write(Utf8JsonWriter writer, T value, JsonSerializerOptions options) =>
            JsonSerializer.Serialize(writer, Collectors.For<TPlain, TItem>()!([.. value]), options);
    }
}
