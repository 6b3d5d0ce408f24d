#include "http.h"

#include <curl/curl.h>
#include <reel/internal/fail.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <utility>

namespace reel::examples {
namespace {

constexpr long kMaxRedirects = 10;

struct Body {
  std::string bytes;
  std::size_t limit = 0;
};

/// Taking fewer bytes than are offered stops the transfer with CURLE_WRITE_ERROR.
std::size_t append(const char* data, std::size_t /*one*/, std::size_t count, void* destination) {
  Body& body = *static_cast<Body*>(destination);
  if (count > body.limit - body.bytes.size()) return 0;
  body.bytes.append(data, count);
  return count;
}

}  // namespace

std::string http_get(const std::string& url, std::size_t max_bytes, long stall_seconds) {
  Body body{.bytes = {}, .limit = max_bytes};
  body.bytes.reserve(max_bytes);  // So that `append` never throws through libcurl.
  std::array<char, CURL_ERROR_SIZE> reason{};

  const std::unique_ptr<CURL, void (*)(CURL*)> curl{curl_easy_init(), curl_easy_cleanup};
  if (!curl) fail("download: libcurl cannot start");
  const auto set = [&](CURLoption option, auto value) {
    if (const CURLcode status = curl_easy_setopt(curl.get(), option, value); status != CURLE_OK) {
      fail("download: cannot fetch {}: {}", url, curl_easy_strerror(status));
    }
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, kMaxRedirects);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_USERAGENT, "reel");
  set(CURLOPT_CONNECTTIMEOUT, stall_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, stall_seconds);
  set(CURLOPT_NOPROGRESS, isatty(STDERR_FILENO) != 0 ? 0L : 1L);
  set(CURLOPT_ERRORBUFFER, reason.data());
  set(CURLOPT_WRITEFUNCTION, append);
  set(CURLOPT_WRITEDATA, &body);

  const CURLcode status = curl_easy_perform(curl.get());
  if (status == CURLE_WRITE_ERROR) fail("download: {} is not the published file: it has over {} bytes", url, max_bytes);
  if (status != CURLE_OK) {
    fail("download: cannot fetch {}: {} ({}). REEL_DATA_MIRROR can name another server", url,
         curl_easy_strerror(status), reason.data());
  }
  return std::move(body.bytes);
}

}  // namespace reel::examples
