using System.Text;
using System.Xml;
using System.Xml.Linq;
using static DryadNet.Vertex.KnownSurrogates;

namespace DryadNet.Vertex;

/// <summary>The names and documents of System.Xml.Linq, which travel as text.</summary>
internal static class XmlSurrogates
{
    public static TypeShape? Find(Type type) =>
        type.Name switch
        {
            nameof(XName) => Immutable((XName name) => name.ToString(), XName.Get),
            nameof(XNamespace) => Immutable((XNamespace name) => name.NamespaceName, XNamespace.Get),
            nameof(XElement) => Mutable((XElement element) => Write(element), text => Read(text, XElement.Load)),
            nameof(XDocument) => Mutable(
                (XDocument document) => (Text: Write(document), document.Declaration),
                form =>
                {
                    XDocument document = Read(form.Text, XDocument.Load);
                    document.Declaration = form.Declaration;
                    return document;
                }
            ),
            _ => null,
        };

    // ToString would change line ends, and refuse control characters.
    private static string Write(XNode node)
    {
        var text = new StringBuilder();
        var settings = new XmlWriterSettings
        {
            OmitXmlDeclaration = true,
            NewLineHandling = NewLineHandling.Entitize,
            CheckCharacters = false,
        };
        using (var writer = XmlWriter.Create(text, settings))
        {
            node.WriteTo(writer);
        }

        return text.ToString();
    }

    // The text is what Write made, in which entities are already expanded.
    private static T Read<T>(string text, Func<XmlReader, T> load)
    {
        var settings = new XmlReaderSettings
        {
            CheckCharacters = false,
            DtdProcessing = DtdProcessing.Parse,
            XmlResolver = null,
        };
        using var reader = XmlReader.Create(new StringReader(text), settings);
        return load(reader);
    }
}
