using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>
/// How JsonSerializer reads a type under some options. If it would only store each property's value, the properties are columns, and
/// those that a query does not use are skipped. Otherwise the serializer reads whole elements.
/// </summary>
internal sealed class JsonContract
{
    private static readonly DefaultJsonTypeInfoResolver Reflection = new();

    private JsonContract(JsonTypeInfo info)
    {
        Info = info;
        Properties =
        [
            .. info.Properties.Where(property =>
                property.AttributeProvider is MemberInfo
                && !property.IsExtensionData
                && (property.Set ?? (object?)property.AssociatedParameter) is not null
            ),
        ];
        Named =
            Properties.Length == 0
                ? null
                : new RecordMap(info.Type, info.ConstructorAttributeProvider as ConstructorInfo, Array.ConvertAll(Properties, MemberOf));
        object? blank = Properties.Any(property => property.AssociatedParameter is null) ? Blank(info) : null;
        Defaults = Array.ConvertAll(
            Properties,
            property =>
                property.AssociatedParameter is { } parameter
                    ? parameter.HasDefaultValue
                        ? parameter.DefaultValue
                        : null
                    : blank is null
                        ? null
                        : property.Get?.Invoke(blank)
        );
        bool defaultsAreKnown = Properties
            .Zip(Defaults)
            .All(pair =>
                pair.First.AssociatedParameter is not null || (blank is not null && pair.First.Get is not null && IsConstant(pair.Second))
            );
        Map = Named is not null && defaultsAreKnown && OnlyStores(info) ? Named : RecordMap.Whole(info.Type);
    }

    public JsonTypeInfo Info { get; }

    /// <summary>The fields of the source: the properties, or the whole element.</summary>
    public RecordMap Map { get; }

    /// <summary>The members that properties fill, or null if the type is not read from an object's properties.</summary>
    public RecordMap? Named { get; }

    public JsonPropertyInfo[] Properties { get; }

    /// <summary>What each property is when a line lacks it.</summary>
    public object?[] Defaults { get; }

    public bool HasColumns => Map == Named;

    /// <summary>The options for a user who gives none.</summary>
    public static JsonSerializerOptions ForWriting { get; } =
        new()
        {
            IncludeFields = true,
            NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals,
            TypeInfoResolver = Reflection,
            Converters = { new BigIntegerConverter() },
        };

    private static JsonSerializerOptions ForReading { get; } =
        new(ForWriting)
        {
            PropertyNameCaseInsensitive = true,
            NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals | JsonNumberHandling.AllowReadingFromString,
            Converters = { new EnumNameConverter() },
        };

    /// <summary>A copy that the user's later changes do not reach.</summary>
    public static JsonSerializerOptions? Copy(JsonSerializerOptions? options) =>
        options is null ? null : new(options) { TypeInfoResolver = options.TypeInfoResolver ?? Reflection };

    public static JsonContract Of<T>(JsonSerializerOptions? options) =>
        Cache<T>.ByOptions.GetValue(options ?? ForReading, settings => new JsonContract(InfoOf(typeof(T), settings)));

    public static JsonTypeInfo InfoOf(Type type, JsonSerializerOptions options)
    {
        try
        {
            options.MakeReadOnly();
            return options.GetTypeInfo(type);
        }
        catch (Exception e) when (e is InvalidOperationException or NotSupportedException)
        {
            throw new DryadPlanException($"{Types.Name(type)} cannot be a line of JSON: {e.Message}", e);
        }
    }

    public static bool IsZero(object value) =>
        value.GetType().IsValueType && value.Equals(RuntimeHelpers.GetUninitializedObject(value.GetType()));

    private static bool IsConstant(object? value) =>
        value is null or string or Enum or bool || IsZero(value) || Types.IsNumber(value.GetType());

    private static Member MemberOf(JsonPropertyInfo property) =>
        new((MemberInfo)property.AttributeProvider!, property.PropertyType)
        {
            Alias = property.Name,
            Parameter = property.AssociatedParameter?.AttributeProvider as ParameterInfo,
        };

    private static bool OnlyStores(JsonTypeInfo info) =>
        info is { PolymorphismOptions: null, OnDeserializing: null, OnDeserialized: null, NumberHandling: null }
        && info.PreferredPropertyObjectCreationHandling is null
        && info.Options is { ReferenceHandler: null, RespectNullableAnnotations: false, AllowDuplicateProperties: true }
        && info.Options.PreferredObjectCreationHandling == JsonObjectCreationHandling.Replace
        && info.Options.TypeInfoResolver is DefaultJsonTypeInfoResolver { Modifiers.Count: 0 } resolver
        && resolver.GetType() == Reflection.GetType()
        && (info.UnmappedMemberHandling ?? info.Options.UnmappedMemberHandling) == JsonUnmappedMemberHandling.Skip
        && info.Properties.All(property =>
            property is { CustomConverter: null, NumberHandling: null, ObjectCreationHandling: null, IsExtensionData: false }
        )
        && info.Properties.All(property => property.AssociatedParameter is not null || !RunsCodeWhenSet(property))
        && info.Properties.All(property => property.AssociatedParameter is null || (property.Get ?? (object?)property.Set) is not null)
        && (
            info.ConstructorAttributeProvider is ConstructorInfo constructor
                ? constructor.GetParameters().Length == info.Properties.Count(property => property.AssociatedParameter is not null)
                : info.Type.IsValueType
        );

    // A column sets its member for every line, also for one that lacks the property.
    private static bool RunsCodeWhenSet(JsonPropertyInfo property) =>
        property is { Set: not null, AttributeProvider: PropertyInfo member } && Members.TrivialSetter(member) is null;

    /// <summary>An element as its initializers leave it, or null if making one takes arguments, on which they could depend.</summary>
    private static object? Blank(JsonTypeInfo info) => info.CreateObject?.Invoke();

    private static class Cache<T>
    {
        public static readonly ConditionalWeakTable<JsonSerializerOptions, JsonContract> ByOptions = [];
    }
}
