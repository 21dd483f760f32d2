"""Parts of speech, named entities, trees and relations."""
