using System.Buffers;
using System.Text;
using System.Text.Json.Serialization.Metadata;

namespace DryadNet.Storage.Json;

/// <summary>An object whose properties fill members.</summary>
internal sealed class JsonObjectShape(JsonContract contract, JsonScope scope) : JsonShape
{
    // One for each depth, since a type may contain itself.
    private readonly Stack<JsonMembers> _idle = [];
    private readonly byte[]? _discriminator = contract.Info.PolymorphismOptions?.TypeDiscriminatorPropertyName is { } name
        ? Encoding.UTF8.GetBytes(name)
        : null;

    private (byte[] Name, JsonObjectShape Shape)[]? _derived;

    /// <summary>By the name of a property, the JSON for an object that lacks it. Only a line's own object has such values.</summary>
    public IReadOnlyDictionary<string, Lazy<byte[]>>? Folders { get; init; }

    private (byte[] Name, JsonObjectShape Shape)[] Derived =>
        _derived ??= [
            .. contract
                .Info.PolymorphismOptions!.DerivedTypes.Where(each => each.TypeDiscriminator is not null)
                .Where(each => each.DerivedType != contract.Info.Type)
                .Select(each => (Encoding.UTF8.GetBytes(FormattableString.Invariant($"{each.TypeDiscriminator}")), ShapeOf(each))),
        ];

    public override bool Rewrite(ReadOnlySpan<byte> json, IBufferWriter<byte>? output)
    {
        JsonMembers members = _idle.TryPop(out JsonMembers? idle) ? idle : new JsonMembers(contract, scope);
        members.Match(json);
        bool isSure =
            contract.Info.Options.ReferenceHandler is not null && !members.Other(json, "$ref"u8).IsEmpty ? Opaque.Rewrite(json, output)
            : DerivedShape(members, json) is { } derived ? derived.Rewrite(json, output)
            : Rewrite(members, json, output);
        _idle.Push(members);
        return isSure;
    }

    private static void Begin(ReadOnlySpan<byte> label, IBufferWriter<byte>? output, ref bool isFirst)
    {
        output?.Write(isFirst ? default : ","u8);
        output?.Write(label);
        isFirst = false;
    }

    private JsonObjectShape ShapeOf(JsonDerivedType derived) =>
        new(JsonContract.Of(scope.Options.GetTypeInfo(derived.DerivedType)), scope) { Folders = Folders };

    private JsonObjectShape? DerivedShape(JsonMembers members, ReadOnlySpan<byte> json)
    {
        ReadOnlySpan<byte> value = _discriminator is null ? default : members.Other(json, _discriminator);
        foreach ((byte[] name, JsonObjectShape shape) in value.IsEmpty ? [] : Derived)
        {
            if (scope.Text(value).SequenceEqual(name))
            {
                return shape;
            }
        }

        return null;
    }

    private bool Rewrite(JsonMembers members, ReadOnlySpan<byte> json, IBufferWriter<byte>? output)
    {
        bool isSure = contract.RunsNoCode,
            isFirst = true;
        output?.Write("{"u8);
        foreach (JsonMembers.Entry entry in members.Entries)
        {
            if (entry.Field >= 0)
            {
                isSure &= RewriteField(members, entry.Field, json[entry.Value], output, ref isFirst);
            }
            else if (entry.Field == JsonMembers.NoField)
            {
                Begin(json[entry.Start..entry.Value.End], output, ref isFirst);
            }
        }

        for (int field = 0; field < contract.Fields.Length; field++)
        {
            if (members.Has(field))
            {
                continue;
            }

            if (Folders?.GetValueOrDefault(contract.Fields[field].Property.Name) is { } folder)
            {
                Begin(contract.Fields[field].Label, output, ref isFirst);
                output?.Write(folder.Value);
            }
            else
            {
                members.AllowAbsent(field);
            }
        }

        output?.Write("}"u8);
        return isSure;
    }

    private bool RewriteField(JsonMembers members, int field, ReadOnlySpan<byte> value, IBufferWriter<byte>? output, ref bool isFirst)
    {
        try
        {
            JsonMembers.Content content = members.ContentOf(field, value);
            if (content == JsonMembers.Content.Default)
            {
                return !contract.Fields[field].Property.IsRequired;
            }

            Begin(contract.Fields[field].Label, output, ref isFirst);
            JsonShape shape = members.ShapeOf(field);
            return content == JsonMembers.Content.Null ? shape.RewriteOrNull(value, output) : shape.Rewrite(value, output);
        }
        catch (JsonMisfit e) when (e.Within("." + contract.Fields[field].Property.Name))
        {
            throw;
        }
    }
}
