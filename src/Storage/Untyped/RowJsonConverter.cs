using System.Text.Json;
using System.Text.Json.Serialization;

namespace DryadNet.Storage.Untyped;

/// <summary>A row as an object with a property for each column. A cell that came from JSON is written as it was read.</summary>
internal sealed class RowJsonConverter : JsonConverter<DryadRow>
{
    private static readonly JsonDocumentOptions Lenient = new()
    {
        AllowTrailingCommas = true,
        CommentHandling = JsonCommentHandling.Skip,
        MaxDepth = JsonRule.Lenient.MaxDepth,
    };

    public override DryadRow Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
        JsonRule.Read(ref reader) as DryadRow ?? throw new JsonException("A DryadRow takes an object.");

    public override void Write(Utf8JsonWriter writer, DryadRow value, JsonSerializerOptions options)
    {
        writer.WriteStartObject();
        for (int index = 0; index < value.Columns.Count; index++)
        {
            writer.WritePropertyName(Json.WholeStringConverter.Checked(value.Columns[index]));
            if (value.Layout[index].Rule is not JsonRule || value.StoredAt(index) is not string json)
            {
                JsonSerializer.Serialize(writer, value.ValueAt(index), options);
            }
            else if (json[0] is '{' or '[')
            {
                // It may have taken several lines.
                using var nested = JsonDocument.Parse(json, Lenient);
                nested.WriteTo(writer);
            }
            else
            {
                writer.WriteRawValue(json, skipInputValidation: true);
            }
        }

        writer.WriteEndObject();
    }
}
